"""A sources.yml for dbt. dbt-duckdb reads the files; other adapters read the tables that `tasklake ddl` made."""

import math
import re
from typing import Any

import yaml

from tasklake.graph.sql_text import literal
from tasklake.warehouses.datasets import GLOB_ESCAPE, Dataset, Field

SOURCE = "tasklake"
# An import or a failed run does not make the lake any more current.
_GOOD_RUNS = "outcome = 'succeeded' and mode <> 'import'"
# Cost that has no payer is a row too.
_NULLABLE_KEYS = ("payer",)


def definitions(datasets: list[Dataset], schema: str, max_age_seconds: float | None) -> str:
    database, _, schema = schema.rpartition(".")
    source = {
        "name": SOURCE,
        "database": database,
        "schema": schema,
        "tables": [_table(each, max_age_seconds) for each in datasets],
    }
    document = {"version": 2, "sources": [_without_blanks(source)]}
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)


def _table(dataset: Dataset, max_age_seconds: float | None) -> dict[str, Any]:
    files = literal(dataset.pattern(*GLOB_ESCAPE))
    # dbt-duckdb fills in what stands in braces, and dbt does too.
    files = re.sub(r"[{}]", lambda found: f"' || chr({ord(found[0])}) || '", files)
    location = {"meta": {"external_location": f"read_parquet({files}, hive_partitioning = false)"}}
    table = {
        "name": dataset.name,
        "description": _inert(dataset.description),
        "config": location | (_freshness(max_age_seconds) if dataset.name == "export_runs" else {}),
        "data_tests": [_test_of_key(dataset)] if len(dataset.key) > 1 else [],
        "columns": [_column(each, dataset.key) for each in dataset.fields],
    }
    return _without_blanks(table)


def _column(field: Field, key: tuple[str, ...]) -> dict[str, Any]:
    column: dict[str, Any] = {"name": _inert(field.name), "description": _inert(field.description)}
    if field.name in key and field.name not in _NULLABLE_KEYS:
        column["data_tests"] = ["not_null", "unique"] if len(key) == 1 else ["not_null"]
    return column


def _test_of_key(dataset: Dataset) -> dict[str, Any]:
    """dbt's own `unique` takes an expression, so no package is needed. DuckDB, BigQuery and Spark all read this one."""
    parts = (f"coalesce({name}, '(none)')" if name in _NULLABLE_KEYS else name for name in dataset.key)
    joined = " || '|' || ".join(f"cast({part} as string)" for part in parts)
    return {"unique": {"name": f"{SOURCE}_{dataset.name}_key", "arguments": {"column_name": f"({joined})"}}}


def _freshness(max_age_seconds: float | None) -> dict[str, Any]:
    """Of the exports. The other tables change only when tasks do, so their age says nothing."""
    limit: dict[str, Any] = {"warn_after": {"count": 2, "period": "day"}}
    if max_age_seconds:
        limit = {"error_after": {"count": math.ceil(max_age_seconds / 60), "period": "minute"}}
    return {"loaded_at_field": "finished_at", "freshness": limit | {"filter": _GOOD_RUNS}}


def _without_blanks(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def _inert(text: str) -> str:
    """Without anything that dbt would run as a template."""
    return re.sub(r"\{(?=[{%#])", "{ ", text)
