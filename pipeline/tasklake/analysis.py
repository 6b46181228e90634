"""A lake from Python: reports, tables and SQL as pandas frames."""

import logging
import os
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import pyarrow as pa

from tasklake.dates import Moment
from tasklake.delivery.report import extras_of, open_report
from tasklake.errors import TasklakeError, UsageError
from tasklake.graph.own import OwnGraph, name_of
from tasklake.graph.sql_text import identifier
from tasklake.lake.database import explained
from tasklake.lake.manifest import read_manifest
from tasklake.render.cells import Relation, converted, with_exact_counts
from tasklake.reports.catalog import FIRST_RELATIONS, all_reports, find_report, public_tables, report_views
from tasklake.reports.held import HeldConnection
from tasklake.reports.notes.note import Note, leading
from tasklake.reports.notes.subjects import notes_of, on_terms
from tasklake.reports.options import Discounts, ReaderSettings, Several, parse_options, report_options
from tasklake.reports.queries import Params, mistakes_explained, user_query
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.reports.views import OwnViews, for_query
from tasklake.settings import checked_settings, load_settings
from tasklake.storage import open_storage
from tasklake.text import printable

log = logging.getLogger(__name__)

_NULLABLE = {
    **dict.fromkeys((pa.int8(), pa.int16(), pa.int32(), pa.int64()), pd.Int64Dtype()),
    **dict.fromkeys((pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()), pd.UInt64Dtype()),
    pa.bool_(): pd.BooleanDtype(),
}


class LakeOptions(TypedDict, total=False):
    tz: str | ZoneInfo | None
    prices: str | os.PathLike[str] | None
    default_model: Several
    output_share: float | Decimal | None
    discount: Discounts
    regional_premium: bool | None
    sql_dir: str | os.PathLike[str] | None


@contextmanager
def _in_pythons_words() -> Iterator[None]:
    """The library's errors name flags. Here they name the keywords, except within a command or a quotation."""
    try:
        yield
    except TasklakeError as error:
        error.args = (_FLAG.sub(_keyword_for, str(error)),)
        raise


def _keyword_for(found: re.Match[str]) -> str:
    if found["report"]:
        return f'`lake.report("{found["report"]}")`'
    if not found["flag"]:
        return found[0]
    name = found["flag"].replace("-", "_")
    if found["key"]:
        return f'`{name}={{"{found["key"]}": {found["value"]}}}`'
    return f"`{name}={found['value']}`" if found["value"] else f"`{_KEYWORDS.get(name, name)}`"


_FLAG = re.compile(
    r"`report (?P<report>[\w-]+)`|`[^`]*`|(?<!\w)'[^']*'|LINE \d+: .*"
    r"|(?<![^ (])--(?P<flag>[a-z-]+)( ((?P<key>\w+)=)?(?P<value>[A-Z]+\b))?"
)
_KEYWORDS = {"lake": "path", "output": "frame.to_parquet"}


class Lake:
    """Each call reads the latest committed export, whole. Dollars are floats, and exact through `connection`."""

    @_in_pythons_words()
    def __init__(self, path: str | os.PathLike[str] | None = None, **options: Unpack[LakeOptions]) -> None:
        settings = checked_settings()
        self._options = _checked(options)
        self._sql_dir: str | None = self._options.pop("sql_dir", None)
        self._storage = open_storage(settings.lake if path is None else path)
        with explained(self._storage):
            read_manifest(self._storage)
        self._connection: HeldConnection | None = None
        self._told: list[Note] = []

    def __repr__(self) -> str:
        lists = {
            "Start with lake.table(NAME) or lake.sql(QUERY)": list(FIRST_RELATIONS),
            "Other tables": [name for name in public_tables() if name not in FIRST_RELATIONS],
            "Reports, for lake.report(NAME)": list(all_reports(OwnGraph(self._reading.sql_dir))),
        }
        parts = (
            f"{title}:\n{textwrap.indent(textwrap.fill(', '.join(names), 100, break_on_hyphens=False), '  ')}"
            for title, names in lists.items()
        )
        return "\n".join([f"tasklake.open({self._storage.url!r})", *parts])

    @_in_pythons_words()
    @rereading
    def report(
        self,
        name: str,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        month: str | None = None,
        tz: str | ZoneInfo | None = None,
        grain: str | None = None,
        root: str | int | None = None,
        agent: str | None = None,
        label: Several = None,
        by: Several = None,
        limit: int | None = None,
        param: Params = None,
        **own: Any,
    ) -> pd.DataFrame:
        """As `tasklake report`. The total and the warnings are logged, and are `frame.attrs["summary"]`.

        `frame.attrs["notes"]` has every note.

        The pricing flags, which make a what-if, and a report's own flags are keywords too.
        `param` gives the values for the $names of a file of `sql_dir`.
        """
        flags = dict(
            since=since, until=until, month=month, tz=tz, grain=grain, root=root, agent=agent, label=label,
            by=by, limit=limit, param=param, **own,
        )  # fmt: skip
        reading, given = self._reading, {key: each for key, each in flags.items() if each is not None}
        report = find_report(name, reading.sql_dir)
        options = report_options(report, reading, **self._options | given)
        with open_report(self._storage, report, options) as reader:
            frame = _frame_of(reader.report(report, options.limit))
            notes = [*notes_of(reader, report), *extras_of(report).finish(reader)]
        frame.attrs["notes"] = [note.in_python() for note in notes]
        frame.attrs["summary"] = [note.in_python() for note in leading(notes)]
        for note in leading(notes):
            log.log(logging.WARNING if note.is_warning else logging.INFO, printable(note.in_python()))
        return frame

    def table(self, name: str) -> pd.DataFrame:
        """All that a name in SQL holds: a table, a view, a report, or a file of `sql_dir`."""
        names = [*public_tables(), *report_views(), *OwnGraph(self._reading.sql_dir).own]
        schema = "reports" if name_of(name).startswith("reports.") else "main"
        view = name_of(name).removeprefix("reports.")
        if view not in names:
            raise UsageError(f"There is no table called {name!r}. The tables are {', '.join(names)}.")
        return self.sql(f"from {schema}.{identifier(view)}")

    @_in_pythons_words()
    @rereading
    def sql(self, query: str, params: Sequence[Any] | Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Run one query that reads. `params` fills its `?` or `$name` places."""
        with self._views_for(query) as views, mistakes_explained(self._storage, views.hints(query), views.names):
            self._tell_of_terms(views.reader)
            return _frame_of(user_query(views.reader.database.connection, query, params))

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """An in-memory DuckDB with a view of each table and report. Getting it moves them to the latest export."""
        with _in_pythons_words(), explained(self._storage):
            self._connection = self._connection or HeldConnection(self._storage)
            views = self._connection.move_to_latest(parse_options(self._reading, **self._options))
            self._tell_of_terms(views.reader)
        return views.reader.database.connection

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _reading(self) -> ReaderSettings:
        """The settings are read for each call, as a notebook may outlast a change of them."""
        reading = load_settings().reading
        return reading._replace(sql_dir=self._sql_dir or reading.sql_dir)

    @contextmanager
    def _views_for(self, query: str) -> Iterator[OwnViews]:
        """Once the user has the connection, a query sees what they have added to it."""
        options = parse_options(self._reading, **self._options)
        if self._connection:
            with explained(self._storage):
                yield self._connection.move_to_latest(options)
        else:
            with open_reader(self._storage, options) as reader:
                yield for_query(reader, query)

    def _tell_of_terms(self, reader: Reader) -> None:
        """Once, for as long as it stays the same."""
        notes = on_terms(reader)
        for note in notes if notes != self._told else ():
            log.warning(printable(note.in_python()))
        self._told = notes


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, with paths that outlast a change of folder."""
    for name in options.keys() - LakeOptions.__annotations__.keys():
        raise UsageError(f"tasklake.open takes no {name}. It takes {', '.join(LakeOptions.__annotations__)}.")
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: str(Path(given[name]).expanduser().absolute()) for name in ("prices", "sql_dir") if given.get(name)}
    if given:
        parse_options(**given)
    return given


def _frame_of(relation: Relation) -> pd.DataFrame:
    # By way of text, since a plain cast can miss the nearest float.
    floats = converted(relation, lambda column, kind: f"{column}::varchar::double" if _is_decimal(kind) else column)
    table = with_exact_counts(floats).to_arrow_table()
    frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE.get)
    for field in table.schema:
        if field.type == pa.map_(pa.string(), pa.string()):
            frame[field.name] = frame[field.name].map(dict, na_action="ignore")
    return frame


def _is_decimal(kind: str) -> bool:
    return kind.startswith("DECIMAL") and kind.endswith(")")
