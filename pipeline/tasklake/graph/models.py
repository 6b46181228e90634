"""The relations and macros, by name. A file is read when it is first needed, so that commands start quickly."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from tasklake.api.messages import Task, duckdb_shape
from tasklake.errors import TasklakeError
from tasklake.graph import sql_text
from tasklake.graph.declarations import Column, ColumnEntries, Declaration, Kind, Parameter
from tasklake_sql import FOLDER

T = TypeVar("T")

PARAMETERS = "parameters.toml"
MACROS = "macros"
# This report also describes the columns that --by adds to any other.
_GROUPED = "cost"
_COLUMNS = re.compile(r"(?m)^\[columns\].*\n((?:(?!\[).*\n?)*)")
_KIND = re.compile(r"""(?m)^kind *= *["'](\w+)""")
_DECLARING_COMMENT = re.compile(r"(?m)^--: ?(.*)")
_END_OF_MACRO = re.compile(r"(?m);$\s*")
_MACRO_NAME = re.compile(r"(?m)^create macro (\w+)")


class Model:
    """NAME.sql, NAME.toml, or both. A step with little to declare does so in comments that begin with `--:`."""

    def __init__(self, graph: "Graph", path: Path, endings: set[str]) -> None:
        self.name = path.name
        self.path = path
        self.graph = graph
        self._endings = endings

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def kind(self) -> Kind | str:
        found = _KIND.search(self._read(".toml"))  # Listing one kind need not parse every declaration.
        return found[1] if found else "step"

    @cached_property
    def declared(self) -> Declaration:
        return self._parsed(_COLUMNS.sub("", self._toml), Declaration)

    @property
    def view(self) -> str:
        """A report's name in the schema `reports`."""
        return self.declared.name or self.name

    def place_in(self, schema: str | None) -> str:
        """What a query calls it, where the graph's relations are kept in this schema."""
        return f"{schema}.{self.name}" if schema else self.name

    def sql_with(self, places: Mapping[str, str]) -> str:
        return sql_text.with_places(self.sql, places)

    @cached_property
    def text(self) -> str:
        return self._read(".sql")

    @cached_property
    def sql(self) -> str:
        return sql_text.bare(self.text)

    @cached_property
    def reads(self) -> list[str]:
        if not self.sql:
            return [self.declared.like] if self.declared.like else []
        return [name for name in sql_text.relations_in(self.sql) if name in self.graph]

    @cached_property
    def macros(self) -> list[str]:
        called = (name for name in sql_text.calls_in(self.sql) if name != self.name and name in self.graph)
        return [name for name in called if self.graph[name].kind == "macro"]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        own = self.declared.parameters
        if "$row_shape" in self.sql:
            own = own | {"row_shape": Parameter("varchar", "Its own columns, for from_json.", json.dumps([self.types]))}
        return {name: own.get(name) or self.graph.parameter(name) for name in sql_text.parameters_in(self.sql)}

    @cached_property
    def needs(self) -> list[str]:
        """All that must be defined before it can run."""
        givers = [each.taken_from for each in self.parameters.values() if each.taken_from]
        return list(
            dict.fromkeys([*self.macros, *self.reads, *givers, *(self.condition.needs if self.condition else ())])
        )

    @cached_property
    def condition(self) -> "Model | None":
        """Its `only_if`, as a query."""
        if not self.declared.only_if:
            return None
        condition = Model(self.graph, self.path, set())
        condition.text = f"select {self.declared.only_if}"
        return condition

    @cached_property
    def described(self) -> dict[str, Column]:
        """Every entry of [columns]. The type is empty where the SQL decides it."""
        return {name: self._column(name) for name in self._column_entries}

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The schema that its rows are cast to. It has none if the SQL decides any type."""
        if any(map(_is_sentence, self._column_entries.values())):
            return ()
        return tuple(self.described.values()) if all(each.type for each in self.described.values()) else ()

    def comment_on(self, column: str) -> str:
        """What a column of its rows means, even one that --by added. Empty if nothing says."""
        groups = self.graph[_GROUPED].described
        if found := self.described.get(column) or groups.get(column):
            return found.comment
        is_label = column.startswith("label_")
        return groups["label_KEY"].comment.replace("KEY", column.removeprefix("label_")) if is_label else ""

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.columns}

    @property
    def select_list(self) -> str:
        """Exactly the declared columns, in order and with their types."""
        return ", ".join(f'"{column.name}"::{column.type} as "{column.name}"' for column in self.columns)

    @property
    def empty_query(self) -> str:
        if self.declared.appends_to:
            return self.graph[self.declared.appends_to].empty_query
        nulls = ", ".join(f'null::{column.type} as "{column.name}"' for column in self.columns)
        return f"from {self.declared.like} where false" if self.declared.like else f"select {nulls} where false"

    @cached_property
    def _toml(self) -> str:
        return self._read(".toml") or "\n".join(_DECLARING_COMMENT.findall(self.text))

    def _read(self, ending: str) -> str:
        return Path(f"{self.path}{ending}").read_text(encoding="utf-8-sig") if ending in self._endings else ""

    def _parsed(self, toml: str, shape: type[T]) -> T:
        try:
            return msgspec.convert(tomllib.loads(toml), shape)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise TasklakeError(f"{self.path}.toml is not a declaration: {error}. Correct it.") from None

    @cached_property
    def _column_entries(self) -> ColumnEntries:
        return self._parsed("".join(_COLUMNS.findall(self._toml)), ColumnEntries)

    def _column(self, name: str) -> Column:
        entry = self._column_entries.get(name)
        if entry is None:
            raise TasklakeError(f"{self.path}.toml does not declare the column {name}, which another takes from it.")
        if not isinstance(entry, str):
            return Column(name, *entry)
        return Column(name, "", "", entry) if _is_sentence(entry) else self.graph[entry]._column(name)


def _is_sentence(entry: object) -> bool:
    return isinstance(entry, str) and entry.endswith(".")


class Macro(Model):
    """One statement of a file in the folder `macros`, where those of a subject stand together."""

    kind = "macro"

    def __init__(self, graph: "Graph", path: Path, text: str) -> None:
        super().__init__(graph, path, set())
        if not (found := _MACRO_NAME.search(text)):
            raise TasklakeError(f"{path}.sql holds a statement that does not begin with `create macro`. Move it.")
        self.name = found[1]
        self.text = text


class Graph(Mapping[str, Model]):
    def __init__(self, folder: Path, constants: Mapping[str, str]) -> None:
        """`constants` are the values of parameters that are the same in every run."""
        self.folder = folder
        self.constants = constants
        endings: dict[tuple[str, str], set[str]] = {}
        for parent, _, files in os.walk(folder):
            for name, dot, ending in (file.rpartition(".") for file in files if file != PARAMETERS):
                if ending in ("sql", "toml"):
                    endings.setdefault((name, parent), set()).add(dot + ending)
        self._models: dict[str, Model] = {}
        for (name, parent), found in sorted(endings.items()):
            for model in self._models_in(Path(parent, name), found):
                if (first := self._models.setdefault(model.name, model)) is not model:
                    raise TasklakeError(f"{model.path} and {first.path} both define {model.name}. Rename one.")

    def _models_in(self, path: Path, endings: set[str]) -> list[Model]:
        file = Model(self, path, endings)
        if path.parent.name != MACROS:
            return [file]
        return [Macro(self, path, text) for text in _END_OF_MACRO.split(file.text) if text]

    def __getitem__(self, name: str) -> Model:
        return self._models[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def of_kind(self, *kinds: Kind) -> dict[str, Model]:
        models = [model for model in self.values() if model.kind in kinds]
        return {model.name: model for model in sorted(models, key=lambda model: model.declared.position)}

    def public(self, kind: Kind) -> dict[str, Model]:
        """Without those that are stored only for speed."""
        return {name: model for name, model in self.of_kind(kind).items() if not model.declared.is_private}

    def parameter(self, name: str) -> Parameter:
        """A shared parameter, or else one that some relation declares."""
        if name in self._shared_parameters:
            return self._shared_parameters[name]
        for model in self.values():
            if name in model._toml and name in model.declared.parameters:
                return model.declared.parameters[name]
        raise TasklakeError(f"${name} is not declared. Add it to the .toml beside its SQL, under [parameters].")

    def in_order(self, names: Iterable[str], stops_at: Callable[[Model], bool] = lambda model: False) -> list[Model]:
        """These and all that they need, each after its own needs. What `stops_at` accepts is not looked behind."""
        ordered: dict[str, Model] = {}

        def visit(name: str, path: tuple[str, ...]) -> None:
            if name in path:
                raise TasklakeError(f"These read each other in a circle: {' < '.join((*path, name))}. Change one.")
            if name not in ordered:
                for need in () if path and stops_at(self[name]) else self[name].needs:
                    visit(need, (*path, name))
                ordered[name] = self[name]

        for name in names:
            visit(name, ())
        return list(ordered.values())

    def ordered(self, names: Collection[str]) -> list[Model]:
        """These alone, each after those of them that it needs."""
        return [model for model in self.in_order(names) if model.name in names]

    def inputs_of(self, name: str) -> list[Model]:
        """All that a relation needs, as far back as the nearest tables and sources."""
        return self.in_order([name], lambda model: model.kind == "table")[:-1]

    @cached_property
    def _shared_parameters(self) -> dict[str, Parameter]:
        text = (self.folder / PARAMETERS).read_text(encoding="utf-8")
        return msgspec.convert(tomllib.loads(text), dict[str, Parameter])


GRAPH = Graph(FOLDER, {"task_shape": json.dumps(duckdb_shape(Task))})


@cache
def fingerprint(name: str) -> str:
    """Covers the SQL, columns and constants of a relation and of all that feeds it, and no comment or description."""
    model = GRAPH[name]
    values = {each: (p.type, GRAPH.constants.get(each, p.default)) for each, p in model.parameters.items()}
    facts = (model.sql, list(model.types.items()), model.declared.partition, values, [*map(fingerprint, model.needs)])
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@cache
def terms_behind(table: str) -> frozenset[str]:
    """The columns of `terms` that it follows from. The SQL reads each as a relation or a $parameter of that name."""
    models = GRAPH.in_order([table], lambda model: model.name == "current_terms")
    names = {name for model in models for name in (model.name, *model.parameters)}
    columns = GRAPH["terms"].types.keys() - {"run_number", "recorded_at"}
    return frozenset({"tz" if name == "lake_tz" else name for name in names} & columns)


def tables_behind(columns: Collection[str]) -> list[str]:
    """The tables that other values in these columns of `terms` would change."""
    return [table for table in GRAPH.of_kind("table") if terms_behind(table).intersection(columns)]
