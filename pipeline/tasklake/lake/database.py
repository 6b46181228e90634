"""A DuckDB connection over a lake's files."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tasklake.graph.models import Model
from tasklake.graph.sql_text import literal
from tasklake.lake.damage import explained
from tasklake.lake.manifest import DataFile, Manifest
from tasklake.storage.base import Storage

# Beyond this DuckDB spills to disk. Each thread needs its share, so their number is capped with it.
MEMORY_LIMIT = "500MB"
MAX_THREADS = 4


class Database:
    def __init__(self, storage: Storage, connection: duckdb.DuckDBPyConnection) -> None:
        self.storage = storage
        self.connection = connection

    def stored(self, manifest: Manifest, model: Model) -> str | None:
        """A query for the rows that the manifest has of a relation. None for one that the lake does not store."""
        if model.kind == "log":
            return self.scan(model, manifest.log_files(model.name))
        if model.kind != "table" or model.name not in manifest.tables:
            return None
        rows = self.scan(model, manifest.tables[model.name].values())
        return rows if manifest.is_current(model.name) else with_added_columns(model, rows)

    def scan(self, model: Model, files: Iterable[DataFile]) -> str:
        """A query for the rows of these files."""
        paths = [file.path for file in files]
        if not paths:
            return model.empty_query
        if model.kind != "log":
            return f"select * from {self._parquet(paths)}"
        # The log's files are never rewritten for a new column, so older ones lack it.
        rows = f"select * from {self._parquet(paths, ', union_by_name = true')}"
        return f"select {model.select_list} from ({with_added_columns(model, rows)})"

    def scan_parts(self, model: Model, files: Mapping[int, DataFile]) -> str:
        """As `scan`, with the `part` that each row comes from."""
        if not files:
            return f"select *, null::bigint as part from ({model.empty_query})"
        source = self._parquet([file.path for file in files.values()])
        return f"select *, ({list(files)}::bigint[])[file_index::bigint + 1] as part from {source}"

    def _parquet(self, paths: list[str], options: str = "") -> str:
        names = ", ".join(literal(self.storage.locate(path)) for path in paths)
        return f"read_parquet([{names}], hive_partitioning = false{options})"

    @contextmanager
    def in_order(self) -> Iterator[None]:
        """For copying a file of the log. One thread keeps neighbouring times together, so readers can skip most."""
        ((threads,),) = self.connection.execute("select current_setting('threads')").fetchall()
        self.connection.execute("set threads = 1")
        try:
            yield
        finally:
            self.connection.execute(f"set threads = {threads}")

    @contextmanager
    def cursor(self) -> Iterator["Database"]:
        """The same database for another thread, with private tables of its own."""
        with self.connection.cursor() as connection:
            yield Database(self.storage, connection)


def with_added_columns(model: Model, rows: str) -> str:
    """The rows, with NULL in each declared column that they lack."""
    return f"select * from ({rows} union all by name {model.empty_query})"


def connect(storage: Storage, spill_folder: Path, file: Path | None = None) -> Database:
    connection = duckdb.connect(
        file or ":memory:",
        config={
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(spill_folder),
            "autoinstall_known_extensions": False,
        },
    )
    connection.execute(
        f"set threads = least(current_setting('threads'), {MAX_THREADS}); set global TimeZone = 'UTC';"
        "set global parquet_metadata_cache = true; set enable_external_file_cache = false;"
    )
    # It would draw on stdout. In a notebook without ipywidgets it is off, and setting it at all is an error.
    if connection.execute("select current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("set enable_progress_bar = false")
    storage.attach(connection)
    return Database(storage, connection)


@contextmanager
def working_database(storage: Storage) -> Iterator[Database]:
    """A database for the pipeline's own steps, which need not keep rows in order."""
    with tempfile.TemporaryDirectory(prefix="tasklake-") as spill_folder, explained(storage):
        database = connect(storage, Path(spill_folder))
        with database.connection:
            database.connection.execute("set global preserve_insertion_order = false")
            yield database
