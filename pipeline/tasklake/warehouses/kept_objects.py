"""Writing a DuckDB file again without losing what its user added. Tasklake marks its own objects in their comments."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import duckdb

from tasklake.errors import UsageError
from tasklake.graph.runner import STEPS_SCHEMA
from tasklake.graph.sql_text import identifier, literal

MARK = "Written by `tasklake views`."
OLDEST_STORAGE = "v1.0.0"
_OBJECTS = f"""
    select distinct * exclude (database_name, internal) from (
        select 'view', schema_name, view_name, view_oid, comment, database_name, internal from duckdb_views()
        union all select 'table', schema_name, table_name, table_oid, comment, database_name, internal
            from duckdb_tables()
        union all select if(function_type = 'macro', 'macro', 'macro table'), schema_name, function_name, function_oid,
            comment, database_name, internal from duckdb_functions()
        union all select 'type', schema_name, type_name, type_oid, comment, database_name, internal from duckdb_types()
        union all select 'sequence', schema_name, sequence_name, sequence_oid, comment, database_name, false
            from duckdb_sequences()
        union all select 'schema', schema_name, '', oid, comment, database_name,
            schema_name in ('main', 'reports', '{STEPS_SCHEMA}')
            from duckdb_schemas()
    )
    where database_name = current_database() and not internal
"""


class _Object(NamedTuple):
    kind: str
    schema: str
    name: str
    oid: int
    comment: str | None

    @property
    def subject(self) -> str:
        return f"{self.kind} {identifier(self.schema)}.{identifier(self.name)}"


def start_file(former: Path, file: Path) -> None:
    """Make `file` hold the user's objects of `former`, and no others. With none, DuckDB 1 can open it."""
    if former.is_file() and former.stat().st_size:
        _copy(former.resolve(), file)
        with duckdb.connect(file) as connection:
            for each in [each for each in _objects(connection) if (each.comment or "").endswith(MARK)]:
                connection.execute(f"drop {each.subject}")
            if _objects(connection):
                return
        file.unlink()
    with duckdb.connect() as connection:
        connection.execute(f"attach {literal(str(file))} (storage_version {literal(OLDEST_STORAGE)})")


@contextmanager
def additions_marked(connection: duckdb.DuckDBPyConnection, output: Path) -> Iterator[None]:
    """What is made within is marked as tasklake's. It may replace nothing that was there."""
    advice = "Rename or drop yours, or give another --output. The file is as it was."
    users = set(_objects(connection))
    try:
        yield
    except duckdb.CatalogException as error:
        if "Existing object" not in str(error):
            raise
        raise UsageError(f"{output} has an object with a name that tasklake needs ({error}). {advice}") from None
    now = set(_objects(connection))
    if replaced := sorted(f"{each.kind} {each.name}" for each in users - now):
        raise UsageError(f"{output} has your own {', '.join(replaced)}, and tasklake needs that name. {advice}")
    comments = {each.subject: f"{each.comment or ''} {MARK}".strip() for each in now - users}
    connection.execute(";".join(f"comment on {subject} is {literal(text)}" for subject, text in comments.items()))


def _copy(former: Path, file: Path) -> None:
    """DuckDB's lock is held meanwhile. A program that has the file open for writing would go on in the old one."""
    try:
        with duckdb.connect() as connection:
            connection.execute(f"attach {literal(str(former))} as former (read_only, type duckdb)")
            for ending in ("", ".wal"):
                if Path(f"{former}{ending}").exists():
                    shutil.copyfile(f"{former}{ending}", f"{file}{ending}")
    except duckdb.Error as error:
        raise UsageError(
            f"{former} can't be read, so what you added to it can't be kept: {str(error).splitlines()[0]}\n"
            "Close any program that has it open. If it holds nothing of yours, remove it."
        ) from None


def _objects(connection: duckdb.DuckDBPyConnection) -> list[_Object]:
    return [_Object(*row) for row in connection.execute(_OBJECTS).fetchall()]
