"""Running a user's SQL, which may read anything and change nothing, with the values of its $names."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, TypeVar

import duckdb

from tasklake.errors import UsageError
from tasklake.graph.runner import STEPS_SCHEMA
from tasklake.lake.database import damage_behind
from tasklake.reports.catalog import public_tables, report_views
from tasklake.storage.base import Storage

T = TypeVar("T")

_NO_TABLE = re.compile(r'Catalog Error: Table with name "?(?:\w+\.)*(?P<name>.*?)"? does not exist')
_GUESS = re.compile(r"\nDid you mean .*")
Params = str | Iterable[str] | Mapping[str, Any] | None


def user_query(connection: duckdb.DuckDBPyConnection, text: str, parameters: Any = None) -> duckdb.DuckDBPyRelation:
    statements = connection.extract_statements(text)
    if len(statements) != 1:
        raise UsageError(f"Expected one SQL query, and got {len(statements)}. Run them one at a time.")
    text = _without_semicolons(text)
    if not _only_reads(connection, statements[0].type, text):
        raise UsageError(
            "Only a query that reads (select, describe, pivot, explain) can run here, as the lake is read-only. "
            "Use --output to save its result."
        )
    return connection.sql(text, params=parameters)


def query_with_typed_values(
    connection: duckdb.DuckDBPyConnection, text: str, values: Mapping[str, Any]
) -> duckdb.DuckDBPyRelation:
    wanted = {name.lower() for each in connection.extract_statements(text) for name in each.named_parameters}
    for name in sorted(wanted - values.keys()):
        raise UsageError(f"The query has ${name}, which has no value. Add --param {name}=VALUE.")
    for name in sorted(values.keys() - wanted):
        raise UsageError(f"--param gives {name}, but the query has no ${name}. Check its spelling, or leave it out.")
    return with_types(values, lambda typed: user_query(connection, text, typed or None))


def _without_semicolons(text: str) -> str:
    """The query becomes a subquery, where one that a comment follows is an error. Tokens are placed by byte."""
    data = bytearray(text.encode())
    for start, _ in duckdb.tokenize(text):
        data[start : start + 1] = data[start : start + 1].replace(b";", b" ")
    return data.decode()


def _only_reads(connection: duckdb.DuckDBPyConnection, kind: duckdb.StatementType, text: str) -> bool:
    if kind == duckdb.StatementType.SELECT:
        return True
    # Nothing but a query parses as a subquery. That tells a pivot from a copy of one, and what an explain would run.
    if kind == duckdb.StatementType.EXPLAIN:
        text = _after_explain(text)
    try:
        connection.extract_statements(f"from (\n{text}\n)")
    except duckdb.ParserException:
        return False
    return kind.name in ("MULTI", "EXPLAIN")


def _after_explain(text: str) -> str:
    data = text.encode()
    starts = [start for start, kind in duckdb.tokenize(text) if kind.name != "comment"]
    return data[starts[2 if data[starts[1] :].lower().startswith(b"analy") else 1] :].decode()


def is_mistake(storage: Storage, error: duckdb.Error) -> bool:
    """Whether the query is at fault, and not the lake or the machine."""
    if isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException):
        return False
    return not (f"{storage.url}/store/" in str(error) or "No space left" in str(error) or damage_behind(storage, error))


def public_message(error: duckdb.Error, own_names: Iterable[str] = ()) -> str:
    """DuckDB's message, naming only what users may build on. Its own guess may be any object, such as pg_tables."""
    message = str(error).rstrip()
    if missing := _NO_TABLE.match(message):
        names = [*public_tables(), *report_views(), *own_names]
        near = difflib.get_close_matches(missing["name"].lower(), names, n=1, cutoff=0.7)
        first, _, rest = _GUESS.sub("", message).partition("\n")
        message = "\n".join([first, *(f'Did you mean "{name}"?' for name in near), rest]).rstrip()
    message = _GUESS.sub(lambda guess: "" if STEPS_SCHEMA in guess[0] else guess[0], message)
    return re.sub(rf"{STEPS_SCHEMA}\w*\.", "", message)


@contextmanager
def mistakes_explained(storage: Storage, hints: Sequence[str] = (), own_names: Iterable[str] = ()) -> Iterator[None]:
    """Show DuckDB's own message, with what there is to query."""
    try:
        yield
    except duckdb.Error as error:
        if not is_mistake(storage, error):
            raise
        message = public_message(error, own_names)
        lines = [f"Tables: {', '.join(public_tables())}", f"Reports: {', '.join(report_views())}"]
        lines += [hint for hint in hints if hint not in message]
        raise UsageError("\n".join([message, "", *lines])) from None


class Untyped(str):
    """A value written as NAME=VALUE, which does not say whether it is a text or a number."""


def parse_params(given: Params) -> dict[str, Any]:
    """The values by their names in lower case. Those of a mapping keep their types."""
    texts = [given] if isinstance(given, str) else given or ()
    values: dict[str, Any] = {}
    for key, value in given.items() if isinstance(given, Mapping) else map(_pair, texts):
        name = str(key).strip().removeprefix("$").lower()
        if name in values and values[name] != value:
            raise UsageError(f"--param gives ${name} two values. Keep one.")
        values[name] = value
    return values


def with_types(values: Mapping[str, Any], bind: Callable[[dict[str, Any]], T]) -> T:
    """Binds the values, of which the untyped ones are texts. DuckDB reads a text as whatever it is compared with.

    That would round 2.6 beside a count, so a fraction is a number. So is a whole one, where the query has no use for
    a text, as in arithmetic.
    """
    try:
        return bind({name: _typed(each, r"-?(0|[1-9]\d*)\.\d+") for name, each in values.items()})
    except duckdb.BinderException:
        return bind({name: _typed(each, r"-?(0|[1-9]\d{0,17})(\.\d+)?") for name, each in values.items()})


def _pair(text: str) -> tuple[str, Untyped]:
    name, has_value, value = text.partition("=")
    if not name.strip().removeprefix("$") or not has_value:
        raise UsageError(f"{text!r} is not a parameter. Use the form NAME=VALUE, such as team=search.")
    return name, Untyped(value)


def _typed(value: Any, number: str) -> Any:
    if not isinstance(value, Untyped):
        return value
    if not re.fullmatch(number, value, re.ASCII):
        return str(value)
    return Decimal(value) if "." in value else int(value)
