"""Running relations of the graph on one DuckDB connection."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

import duckdb
import msgspec

from tasklake.graph.declarations import SOURCE_KINDS, Parameter
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.sql_text import constant, identifier, literal, with_parameters

Row = dict[str, Any]
# A query or rows that stand for a relation, or None where its own SQL is to run. A source that gets None is empty.
Supplier = Callable[[Model], str | Sequence[Any] | None]
# A reader keeps the graph to this schema, and leaves all names in `main` to users.
STEPS_SCHEMA = "tasklake_steps"


class Purpose(Enum):
    # Each step is stored, as most are read several times.
    WRITING = auto()
    # Steps are views, so that DuckDB plans a report as a whole and reads only what it needs.
    READING = auto()
    # Nothing is stored or looked up beforehand, as the views must follow later exports and `set variable`.
    FOLLOWING = auto()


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
        self, connection: duckdb.DuckDBPyConnection, supplier: Supplier, purpose: Purpose, schema: str | None = None
    ) -> None:
        """In the schema `temp`, what it defines is hidden from other cursors of the database."""
        self.connection = connection
        self.graph = GRAPH
        self.values: dict[str, Any] = dict(GRAPH.constants)
        # Checking a view binds all that lies behind it, which for a long chain takes more time than running it.
        self.view_options = "with (defer_binding)"
        # The query of each view that has not been checked, after those of the views that it reads.
        self._unchecked: dict[str, str] = {}
        self._supplier = supplier
        self._purpose = purpose
        self._create = "create or replace temp" if schema == "temp" else "create or replace"
        self._schema = None if schema == "temp" else schema
        if self._schema:
            connection.execute(f"create schema if not exists {self._schema}")
        # The kind of object that each defined name is, and the names and $parameters that it was made from.
        self._defined: dict[str, tuple[str, set[str]]] = {}
        # The place of each one that the runner from which this was forked has defined.
        self._inherited: dict[str, str] = {}

    def fork(self, connection: duckdb.DuckDBPyConnection, schema: str) -> "Runner":
        """Another runner, which shares what this one has defined for as long as their inputs are the same."""
        other = Runner(connection, self._supplier, self._purpose, schema)
        other.graph, other.values, other._defined = self.graph, dict(self.values), dict(self._defined)
        other._inherited = {name: self._place(name) for name in self._defined}
        return other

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
                kind, _ = self._defined.pop(name)
                if not self._inherited.pop(name, None):
                    self.connection.execute(f"drop {kind} if exists {self._place(name)}")
                self._forget_readers_of([name])

    def forget_all(self, but: Iterable[str] = ()) -> None:
        doomed = [name for name in self._defined if name not in but and self.graph[name].kind != "macro"]
        self.connection.execute("".join(f"drop {self._defined.pop(name)[0]} {self._place(name)};" for name in doomed))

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

    def query(self, name: str, **values: Any) -> str:
        """The relation's own SQL, ready to run. `values` are for parameters that only its own file has."""
        model = self.graph[name]
        if self.is_skipped(name):
            return f"from {self.define(model.declared.like)}" if model.declared.like else model.empty_query
        return self._sql_of(model, values)

    def is_skipped(self, name: str) -> bool:
        """Whether its `only_if` fails."""
        condition = self.graph[name].condition
        if not condition or (condition.reads and self._purpose is Purpose.FOLLOWING):
            return False  # A later export may make it hold.
        return self.connection.execute(self._sql_of(condition, {})).fetchall() != [(True,)]

    def relation(self, name: str, **values: Any) -> duckdb.DuckDBPyRelation:
        """The rows, not yet worked out."""
        return self.connection.sql(self.query(name, **values))

    def defined_relation(self, name: str) -> duckdb.DuckDBPyRelation:
        """The rows as other relations read them. Unlike `relation`, it does not work a stored step out again."""
        return self.connection.sql(f"from {self.define(name)}")

    def records(self, name: str, **values: Any) -> list[Row]:
        return records_of(self.connection.execute(self.query(name, **values)))

    def row(self, name: str, **values: Any) -> Row:
        (row,) = self.records(name, **values)
        return row

    def count(self, name: str) -> int:
        ((count,),) = self.connection.execute(f"select count(*) from {self.define(name)}").fetchall()
        return int(count)

    def _place(self, name: str) -> str:
        return self._inherited.get(name) or self.graph[name].place_in(self._schema)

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

    def _sql_of(self, model: Model, values: Row) -> str:
        """A view can't take parameters, so they become typed constants."""
        assert values.keys() <= model.parameters.keys(), f"{model} lacks some of {list(values)}"
        places = {name: self.define(name) for name in (*model.macros, *model.reads)}
        sql = model.sql_with(places) if self._schema else model.sql
        given = self.values | values
        texts = {name: self._value(parameter, name, given.get(name)) for name, parameter in model.parameters.items()}
        return with_parameters(sql, texts.__getitem__) if texts else sql

    def _stores(self, model: Model) -> bool:
        if self._purpose is Purpose.FOLLOWING:
            return False
        wanted = model.declared.materialize
        return self._purpose is Purpose.WRITING if wanted is None else wanted

    def _value(self, parameter: Parameter, name: str, value: Any) -> str:
        if value is None and parameter.taken_from and self._purpose is not Purpose.FOLLOWING:
            ((value,),) = self.connection.execute(f"select {self._lookup(name, parameter.taken_from)}").fetchall()
        text = constant(parameter.default if value is None else value, parameter.type)
        if value is None and parameter.taken_from and parameter.is_term and self._purpose is Purpose.FOLLOWING:
            text = f"coalesce({self._lookup(name, parameter.taken_from)}, {text})"
        if parameter.is_variable and self._purpose is Purpose.FOLLOWING:
            return f"coalesce(getvariable({literal(name)})::{parameter.type}, {text})"
        return text

    def _lookup(self, column: str, relation: str) -> str:
        return f"(select {column} from {self.define(relation)})"

    def _make(
        self, name: str, kind: str, query: str, inputs: set[str], parameters: Any = None, is_checked: bool = True
    ) -> None:
        if name in self._inherited or (name in self._defined and self._defined[name][0] != kind):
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
