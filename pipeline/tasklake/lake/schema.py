"""The declared columns, and what follows from them."""

import json
import tomllib
from dataclasses import dataclass

from tasklake_sql import FOLDER

# Without these, plain pandas reads an integer column that has NULLs as floats.
_PANDAS_TYPES = {"bigint": ("int64", "Int64"), "boolean": ("bool", "boolean")}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    unit: str
    meaning: str

    @property
    def comment(self) -> str:
        return f"{self.meaning} Unit: {self.unit}." if self.unit else self.meaning


@dataclass(frozen=True)
class Relation:
    name: str
    one_row_per: str
    columns: tuple[Column, ...]

    @property
    def select_list(self) -> str:
        """Exactly the declared columns, in order and with their types."""
        return ", ".join(f'"{column.name}"::{column.type} as "{column.name}"' for column in self.columns)

    @property
    def empty_query(self) -> str:
        nulls = ", ".join(f'null::{column.type} as "{column.name}"' for column in self.columns)
        return f"select {nulls} where false"

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.columns}


def pandas_metadata(types: dict[str, str]) -> str:
    """The Parquet metadata that keeps counts exact in pandas, for columns with these DuckDB types."""
    columns = [
        {"name": name, "field_name": name, "pandas_type": kinds[0], "numpy_type": kinds[1], "metadata": None}
        for name, kind in types.items()
        if (kinds := _PANDAS_TYPES.get(kind.lower()))
    ]
    return json.dumps({"index_columns": [], "column_indexes": [], "columns": columns, "pandas_version": "2.2.0"})


def _declared(file: str, known: dict[str, Relation]) -> dict[str, Relation]:
    sections = tomllib.loads((FOLDER / "schema" / file).read_text(encoding="utf-8"))

    def column(name: str, declaration: str | list[str]) -> Column:
        if isinstance(declaration, list):
            return Column(name, *declaration)
        if declaration in sections:
            return column(name, sections[declaration]["columns"][name])
        return next(each for each in known[declaration].columns if each.name == name)

    return {
        name: Relation(name, section["one_row_per"], tuple(column(*item) for item in section["columns"].items()))
        for name, section in sections.items()
    }


TABLES = _declared("tables.toml", {})
RUN_TABLES = ("export_runs", "rejects")
TREE_TABLES = ("task_spend", "inherited_labels", "spend_entries")
TASK_TABLES = tuple(name for name in TABLES if name not in RUN_TABLES + TREE_TABLES)
LOG = _declared("log.toml", TABLES) | {name: TABLES[name] for name in RUN_TABLES}
