"""The next manifest, while its files are being written."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tasklake.graph.fingerprint import fingerprint
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.runner import Purpose, Runner
from tasklake.graph.sql_text import literal
from tasklake.lake.database import Database
from tasklake.lake.manifest import DataFile, Manifest, log_folder, part_name
from tasklake.lake.parquet import pandas_metadata
from tasklake.storage.base import crc32_of

T = TypeVar("T")

# Small row groups let a query for a few tasks skip most of the log.
LOG_ROW_GROUP_SIZE = 8192


class Draft:
    """Files added here are new and unnamed by the committed manifest, so readers see none of them."""

    def __init__(self, database: Database, committed: Manifest) -> None:
        self.database = database
        self.committed = committed
        self.manifest = committed.copy()
        # The tables with no partition that this draft has made.
        self.built: set[str] = set()
        # A relation of the lake is as it was when the runner first read it, until the runner forgets it.
        self.runner = Runner(database.connection, lambda model: database.stored(self.manifest, model), Purpose.WRITING)

    def begin_run(self) -> None:
        """Take the next number, under which all that this draft adds to the log is filed."""
        self.manifest.run_count += 1
        self.runner.bind(run_number=self.manifest.run_count)

    def append_log(self, name: str, query: str) -> DataFile | None:
        """Add the query's rows to a relation of the log, such as log_versions. None if there are no rows."""
        run = self.manifest.run_count
        if file := self.write_log_file(name, query, run, run):
            self.manifest.log.setdefault(log_folder(name), []).append(file)
        return file

    def append_rows(self, name: str, rows: Sequence[Any]) -> None:
        """As `append_log`, for rows that Python holds."""
        self.runner.supply(name, rows)
        self.append_log(name, f"from {name}")
        self.runner.forget(name)

    def write_log_file(self, name: str, query: str, first_run: int, last_run: int) -> DataFile | None:
        """The runs in the file's name let a lost manifest be made again."""
        return _write(self.database, GRAPH[name], query, f"log/{log_folder(name)}/{first_run:08}-{last_run:08}")

    def put_part(self, database: Database, table: str, part: int, query: str) -> None:
        file = _write(database, GRAPH[table], query, f"store/{table}/{part_name(part)}")
        assert file is not None
        self.manifest.tables.setdefault(table, {})[part] = file
        self.manifest.fingerprints[table] = fingerprint(table)

    def has_new_inputs(self, table: str) -> bool:
        """Whether the table is missing, or this draft has changed the log or a table that it reads."""
        now, before = self.manifest, self.committed
        return table not in now.tables or any(
            now.log_files(model.name) != before.log_files(model.name)
            if model.kind == "log"
            else now.tables.get(model.name) != before.tables.get(model.name)
            for model in GRAPH.inputs_of(table)
        )

    def in_threads(self, work: Callable[[Database, T], None], items: Iterable[T]) -> None:
        """Keep two cores busy on pieces of work that are each too small for DuckDB to split."""

        def with_cursor(item: T) -> None:
            with self.database.cursor() as database:
                work(database, item)

        self.database.storage.scratch_folder()
        pool = ThreadPoolExecutor(2)
        try:
            list(pool.map(with_cursor, items))
        finally:
            pool.shutdown(cancel_futures=True)


def run_range(path: str) -> tuple[int, int]:
    """The first and last run in a file of the log."""
    first, last, _ = path.rpartition("/")[2].split("-")
    return int(first), int(last)


def _write(database: Database, model: Model, query: str, stem: str) -> DataFile | None:
    unique, is_log = uuid.uuid4().hex[:12], model.kind == "log"
    unfinished = database.storage.scratch_folder() / unique
    options = f"row_group_size {LOG_ROW_GROUP_SIZE}, " if is_log else ""
    query = f"select {model.select_list} from ({query})"
    if not is_log:
        # DuckDB marks a column as required where it can tell that it has no NULL. A table's files would then differ,
        # and some readers take the first one's word for all.
        query += f" union all select {', '.join('null' for _ in model.columns)} where random() < 0"
    ((rows,),) = database.connection.execute(
        f"copy ({query}) to {literal(str(unfinished))} "
        f"(format parquet, compression zstd, compression_level 1, {options}"
        f"kv_metadata {{pandas: {literal(pandas_metadata(model.types))}}})"
    ).fetchall()
    if is_log and not rows:
        unfinished.unlink()
        return None
    with unfinished.open("rb") as stream:
        file = DataFile(f"{stem}-{unique}.parquet", rows, unfinished.stat().st_size, crc32_of(stream))
    database.storage.take(unfinished, file.path)
    return file
