"""Running relations of the graph on one DuckDB connection."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

import duckdb
import msgspec

from tasklake.graph.declarations import SOURCE_KINDS
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.sql_text import constant, identifier, literal, with_parameters

Row = dict[str, Any]
# A query or rows that stand for a relation, or None where its own SQL is to run. A source that gets None is empty.
Supplier = Callable[[Model], str | Sequence[Any] | None]
# Where users' SQL shares the connection, the graph keeps to this schema, and leaves all names in `main` to them.
STEPS_SCHEMA = "tasklake_steps"


class Purpose(Enum):
    # Each step is stored, as most are read several times.
    WRITING = auto()
    # Steps are views, so that DuckDB plans a report as a whole and reads only what it needs.
    READING = auto()
    # As READING, for a report of the user's own.
    READING_OWN = auto()
    # Nothing is stored, as the views must follow later exports.
    PUBLISHING = auto()


def records_of(result: duckdb.DuckDBPyConnection | duckdb.DuckDBPyRelation) -> list[Row]:
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def streamed(connection: duckdb.DuckDBPyConnection, query: str) -> Iterator[Any]:
    """Keeps the connection busy. `iter_rows` would first read every row into memory, or spill it to disk."""
    connection.execute(query)
    while rows := connection.fetchmany(256):
        yield from rows


class Runner:
    """Defines each relation when something first needs it, and again once one of its inputs has changed."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, supplier: Supplier, purpose: Purpose, is_private: bool = False
    ) -> None:
        """What a private runner defines is hidden from other cursors of the database."""
        self.connection = connection
        self.graph = GRAPH
        self.values: dict[str, Any] = dict(GRAPH.constants)
        # Checking a view binds all that lies behind it, which for a long chain takes more time than running it.
        self.view_options = "with (defer_binding)"
        # The query of each view that has not been checked, after those of the views that it reads.
        self._unchecked: dict[str, str] = {}
        self._supplier = supplier
        self._purpose = purpose
        self._create = "create or replace temp" if is_private else "create or replace"
        self._schema = STEPS_SCHEMA if purpose in (Purpose.READING_OWN, Purpose.PUBLISHING) else None
        if self._schema:
            connection.execute(f"create schema if not exists {self._schema}")
        # The kind of object that each defined name is, and the names and $parameters that it was made from.
        self._defined: dict[str, tuple[str, set[str]]] = {}

    def bind(self, **values: Any) -> None:
        changed = [name for name, value in values.items() if name not in self.values or self.values[name] != value]
        self.values |= values
        self._forget_readers_of(f"${name}" for name in changed)

    def supply(self, name: str, rows: str | Sequence[Any], *, is_stored: bool = False) -> None:
        """Let a query, or rows with the declared columns, stand for the relation."""
        self._make_from(name, rows, is_stored)
        self._forget_readers_of([name])

    def forget(self, *names: str) -> None:
        """Drop these, and all that was made from them."""
        for name in names:
            if name in self._defined:
                self.connection.execute(f"drop {self._defined.pop(name)[0]} if exists {self._place(name)}")
                self._forget_readers_of([name])

    def forget_all(self, but: Iterable[str] = ()) -> None:
        for name, (kind, _) in list(self._defined.items()):
            if name not in but and self.graph[name].kind != "macro":
                self.connection.execute(f"drop {kind} if exists {self._place(name)}")
                del self._defined[name]

    @property
    def defined(self) -> list[str]:
        return list(self._defined)

    def define(self, name: str) -> str:
        """Make the relation usable in a query, and return what the query must call it."""
        if name in self._defined:
            return self._place(name)
        model = self.graph[name]
        parameters = [*model.parameters, *(model.condition.parameters if model.condition else ())]
        inputs = {*model.needs, *(f"${each}" for each in parameters)}
        if (rows := self._supplier(model)) is not None:
            self._make_from(name, rows)
        elif model.kind == "macro":
            self._make_macro(name, self._place(name))
            self._defined[name] = ("macro table" if " as table " in model.sql else "macro", inputs)
        elif model.kind in SOURCE_KINDS:
            like = model.declared.like
            self._make(name, "view", f"from {self.define(like)} where false" if like else model.empty_query, inputs)
        elif model.kind == "table" and self._purpose is not Purpose.WRITING:
            self._work_out(name)
        else:
            query = f"select {model.select_list} from ({self.query(name)})" if model.columns else self.query(name)
            self._make(name, "table" if self._stores(model) else "view", query, inputs, is_checked=name not in GRAPH)
        return self._place(name)

    def publish(self, name: str, names: Iterable[str]) -> None:
        """Let users' SQL reach the relation or macro by these names."""
        place = self.define(name)
        for each in set(names) - {place}:
            if self.graph[name].kind == "macro":
                self._make_macro(name, each)
            else:
                self.connection.execute(f"create or replace view {each} {self.view_options} as from {place}")

    @contextmanager
    def outlined(self) -> Iterator[None]:
        """Within, each unchecked view has its columns and no rows, so that views over it are quick to check.

        They then come back last to first, with the `view_options` of that time: each is bound over outlines alone.
        """
        views = [(self._place(name), query) for name, query in self._unchecked.items() if name in self._defined]
        try:
            for place, query in views:
                rows = self.connection.sql(query)
                nulls = (
                    f"null::{kind} as {identifier(name)}" for name, kind in zip(rows.columns, rows.types, strict=True)
                )
                self.connection.execute(f"{self._create} view {place} as select {', '.join(nulls)} where false")
            yield
        finally:
            for place, query in reversed(views):
                self.connection.execute(f"{self._create} view {place} {self.view_options} as {query}")

    def query(self, name: str) -> str:
        """The relation's own SQL, ready to run. A view can't take parameters, so they become typed constants."""
        model = self.graph[name]
        if model.condition and self._fails(model.condition):
            return f"from {self.define(model.declared.like)}" if model.declared.like else model.empty_query
        return self._sql_of(model)

    def relation(self, name: str, **values: Any) -> duckdb.DuckDBPyRelation:
        """The rows, not yet worked out."""
        self.bind(**values)
        return self.connection.sql(self.query(name))

    def defined_relation(self, name: str) -> duckdb.DuckDBPyRelation:
        """The rows as other relations read them. Unlike `relation`, it does not work a stored step out again."""
        return self.connection.sql(f"from {self.define(name)}")

    def records(self, name: str, **values: Any) -> list[Row]:
        self.bind(**values)
        return records_of(self.connection.execute(self.query(name)))

    def row(self, name: str, **values: Any) -> Row:
        (row,) = self.records(name, **values)
        return row

    def count(self, name: str) -> int:
        ((count,),) = self.connection.execute(f"select count(*) from {self.define(name)}").fetchall()
        return int(count)

    def _place(self, name: str) -> str:
        return self.graph[name].place_in(self._schema) if name in self.graph else name

    def _make_from(self, name: str, rows: str | Sequence[Any], is_stored: bool = False) -> None:
        if isinstance(rows, str):
            # Checking a view opens its files. A reader does so at once, to name a damaged one.
            is_checked = self._purpose is not Purpose.WRITING
            self._make(name, "table" if is_stored else "view", rows, set(), is_checked=is_checked)
        else:
            shape = literal(msgspec.json.encode([self.graph[name].types]).decode())
            query = f"select unnest(row) from (select unnest(from_json($rows, {shape})) as row)"
            self._make(name, "table", query, set(), {"rows": msgspec.json.encode(rows).decode()})

    def _make_macro(self, name: str, place: str) -> None:
        self.connection.execute(self.query(name).replace(f"create macro {name}", f"{self._create} macro {place}", 1))

    def _work_out(self, table: str) -> None:
        """As a writer would. The steps behind a table read each other so often that as views they never bind."""
        purpose, self._purpose = self._purpose, Purpose.WRITING
        try:
            self.define(table)
        finally:
            self._purpose = purpose

    def _sql_of(self, model: Model) -> str:
        for name in (*model.macros, *model.reads):
            self.define(name)
        return with_parameters(model.sql_in(self._schema), lambda parameter: self._value(model, parameter))

    def _fails(self, condition: Model) -> bool:
        if condition.reads and self._purpose is Purpose.PUBLISHING:
            return False  # A later export may make it hold.
        return self.connection.execute(self._sql_of(condition)).fetchall() != [(True,)]

    def _stores(self, model: Model) -> bool:
        if self._purpose is Purpose.PUBLISHING:
            return False
        wanted = model.declared.materialize
        return self._purpose is Purpose.WRITING if wanted is None else wanted

    def _value(self, model: Model, name: str) -> str:
        parameter = model.parameters[name]
        value = self.values.get(name)
        if value is None and parameter.taken_from and self._purpose is not Purpose.PUBLISHING:
            ((value,),) = self.connection.execute(f"select {self._lookup(name, parameter.taken_from)}").fetchall()
        text = constant(parameter.default if value is None else value, parameter.type)
        if value is None and parameter.taken_from and parameter.is_term and self._purpose is Purpose.PUBLISHING:
            text = f"coalesce({self._lookup(name, parameter.taken_from)}, {text})"
        if parameter.is_variable and self._purpose is Purpose.PUBLISHING:
            return f"coalesce(getvariable({literal(name)})::{parameter.type}, {text})"
        return text

    def _lookup(self, column: str, relation: str) -> str:
        return f"(select {column} from {self.define(relation)})"

    def _make(
        self, name: str, kind: str, query: str, inputs: set[str], parameters: Any = None, is_checked: bool = True
    ) -> None:
        if name in self._defined and self._defined[name][0] != kind:
            self.forget(name)
        options = "" if is_checked or kind == "table" else self.view_options
        self.connection.execute(f"{self._create} {kind} {self._place(name)} {options} as {query}", parameters)
        self._defined[name] = (kind, inputs)
        self._unchecked.pop(name, None)
        if options:
            self._unchecked[name] = query

    def _forget_readers_of(self, names: Iterable[str]) -> None:
        changed = set(names)
        self.forget(*(name for name, (_, inputs) in self._defined.items() if inputs & changed))
