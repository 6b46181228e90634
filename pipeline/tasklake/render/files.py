"""The formats that hold every row: csv, json, parquet and xlsx."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path

import duckdb
import msgspec

from tasklake.graph.sql_text import literal
from tasklake.lake.draft import pandas_metadata
from tasklake.render.cells import Relation, as_cell, converted, trimmed, with_exact_counts

# A spreadsheet would run a cell that starts with one of these, and a terminal would obey a control character.
_FORMULA_START = r"^(\s*[=+@-]|[\t\r\n\x00-\x1f])"
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
# Each thread holds a whole row group, and wide rows at the default size would crowd out the query that makes them.
_PARQUET = "format parquet, compression zstd, compression_level 1, row_group_size 32768"


def write_file(
    connection: duckdb.DuckDBPyConnection,
    relation: Relation,
    format: str,
    path: Path,
    notes: Sequence[str] = (),
    cautions: Sequence[str] = (),
) -> None:
    if format == "csv":
        _copy(connection, converted(relation, _csv_cell), path, "format csv, header")
    elif format == "parquet":
        exact = with_exact_counts(relation)
        metadata = pandas_metadata({name: str(kind) for name, kind in zip(exact.columns, exact.types, strict=True)})
        _copy(connection, exact, path, f"{_PARQUET}, kv_metadata {{pandas: {literal(metadata)}}}")
    elif format == "json":
        _write_json(connection, converted(relation, lambda column, kind: column), path)
    else:
        from tasklake.render.xlsx import write_xlsx

        write_xlsx(converted(relation, as_cell), path, notes, cautions)


def _copy(connection: duckdb.DuckDBPyConnection, tasklake_result: Relation, path: Path, options: str) -> None:
    """DuckDB finds the rows by the argument's name. A registered view would be among those that `show tables` lists."""
    connection.execute(f"copy tasklake_result to {literal(str(path))} ({options})")


def _csv_cell(column: str, kind: str) -> str:
    if kind.startswith("DECIMAL") and kind.endswith(")") and not kind.endswith(",0)"):
        return f"rtrim(rtrim({column}::varchar, '0'), '.')"
    if kind == "TIMESTAMP WITH TIME ZONE":
        return rf"regexp_replace({column}::varchar, '([+-]\d\d)$', '\1:00')"
    if "VARCHAR" in kind or "JSON" in kind or "ENUM" in kind:
        guarded = rf"regexp_replace({as_cell(column, kind)}::varchar, '{_FORMULA_START}', '''\1')"
        return f"regexp_replace({guarded}, '{_CONTROLS}', chr(65533), 'g')"
    return column


def _write_json(connection: duckdb.DuckDBPyConnection, tasklake_result: Relation, path: Path) -> None:
    encode, names = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode, tasklake_result.columns
    connection.execute("from tasklake_result")
    with path.open("wb") as stream:
        stream.write(b"[")
        for number, row in enumerate(chain.from_iterable(iter(lambda: connection.fetchmany(256), []))):
            values = (trimmed(value) if type(value) is Decimal else value for value in row)
            stream.write((b",\n" if number else b"\n") + encode(dict(zip(names, values, strict=True))))
        stream.write(b"\n]\n")
