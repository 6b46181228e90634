"""The next manifest, while its files are being written."""

import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

import msgspec

from tasklake.errors import TasklakeError
from tasklake.graph.models import GRAPH, Model, fingerprint
from tasklake.graph.runner import Purpose, Row, Runner
from tasklake.graph.sql_text import literal
from tasklake.lake.database import Database, damage_in_words, damaged_files, working_database
from tasklake.lake.manifest import DataFile, Manifest, log_folder, part_name, run_range
from tasklake.storage.base import Storage, crc32_of

T = TypeVar("T")

# Small row groups let a query for a few tasks skip most of the log.
LOG_ROW_GROUP_SIZE = 8192
# Without these, plain pandas reads an integer column that has NULLs as floats.
_PANDAS_TYPES = {
    "bigint": ("int64", "Int64"),
    "boolean": ("bool", "boolean"),
    "double": ("float64", "float64"),
    "varchar": ("unicode", "object"),
}
_INSTANTS = ("timestamptz", "timestamp with time zone")
SMALL_FILE_BYTES = 4 * 2**20
MAX_SMALL_FILES = 12


class Draft:
    """Files added here are new and unnamed by the committed manifest, so readers see none of them."""

    def __init__(self, database: Database, committed: Manifest, trial_folder: Path | None = None) -> None:
        """With a `trial_folder`, its files go there, and the lake is left as it is."""
        self.database = database
        self._trial_folder = trial_folder
        self.committed = committed
        self.manifest = committed.copy()
        # The tables with no partition that this draft has made.
        self.built: set[str] = set()
        # A relation of the lake is as it was when the runner first read it, until the runner forgets it.
        self.runner = Runner(database.connection, self.stored, Purpose.WRITING)

    def stored(self, model: Model) -> str | None:
        """None for a table that is yet to be made, whose own SQL then runs."""
        is_missing = model.kind == "table" and model.name not in self.manifest.tables
        return None if is_missing else self.database.stored(self.manifest, model)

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

    def append_rows(self, name: str, rows: Sequence[Row]) -> None:
        """As `append_log`, for rows that Python holds. Each gets the run's number, and the time unless it has one."""
        self.runner.supply(
            name, [{"recorded_at": datetime.now(UTC)} | row | {"run_number": self.manifest.run_count} for row in rows]
        )
        self.append_log(name, f"from {name}")
        self.runner.forget(name)

    def write_log_file(self, name: str, query: str, first_run: int, last_run: int) -> DataFile | None:
        """The runs in the file's name let a lost manifest be made again."""
        return self._write(self.database, GRAPH[name], query, f"log/{log_folder(name)}/{first_run:08}-{last_run:08}")

    def refuse_damaged(self, file: DataFile) -> None:
        """Before a file is copied, as the copy would have a good checksum whatever had happened to its rows."""
        for path, fault in damaged_files(self.database.storage, [file]):
            raise TasklakeError(damage_in_words(self.database.storage, path, fault))

    def put_part(self, database: Database, table: str, part: int, query: str) -> None:
        file = self._write(database, GRAPH[table], query, f"store/{table}/{part_name(part)}")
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

        self.scratch_folder()
        pool = ThreadPoolExecutor(2)
        try:
            list((pool.map if self.database.threads > 1 else map)(with_cursor, items))
        finally:
            pool.shutdown(cancel_futures=True)

    def scratch_folder(self) -> Path:
        return self._trial_folder or self.database.storage.scratch_folder()

    def _write(self, database: Database, model: Model, query: str, stem: str) -> DataFile | None:
        unique, is_log = uuid.uuid4().hex[:12], model.kind == "log"
        unfinished = self.scratch_folder() / unique
        options = f"row_group_size {LOG_ROW_GROUP_SIZE}, " if is_log else ""
        query = f"select {model.select_list} from ({query})"
        if not is_log:
            # DuckDB marks a column as required where it can tell that it has no NULL. A table's files would then
            # differ, and some readers take the first one's word for all.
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
        if self._trial_folder:
            return msgspec.structs.replace(file, path=str(unfinished.rename(self._trial_folder / Path(file.path).name)))
        database.storage.take(unfinished, file.path)
        return file


@contextmanager
def trial_draft(storage: Storage, manifest: Manifest, folder: Path) -> Iterator[Draft]:
    """A draft that leaves the lake as it is. Its files go to the folder."""
    with working_database(storage) as database:
        draft = Draft(database, manifest, folder)
        draft.begin_run()
        yield draft


def tried(storage: Storage, manifest: Manifest, folder: Path, work: Callable[[Draft], None]) -> Manifest:
    """What the lake would be after this work."""
    with trial_draft(storage, manifest, folder) as draft:
        work(draft)
        return draft.manifest


def pandas_metadata(types: dict[str, str]) -> str:
    """The Parquet metadata that keeps counts exact in pandas, for columns with these DuckDB types.

    It names every column, because fastparquet looks each one up.
    """
    columns = [{"name": name, "field_name": name} | _described(kind.lower()) for name, kind in types.items()]
    return json.dumps({"index_columns": [], "column_indexes": [], "columns": columns, "pandas_version": "2.2.0"})


def _described(kind: str) -> dict[str, object]:
    if kind in _INSTANTS:
        return {"pandas_type": "datetimetz", "numpy_type": "datetime64[us]", "metadata": {"timezone": "UTC"}}
    pandas_type, numpy_type = _PANDAS_TYPES.get(kind, ("object", "object"))
    return {"pandas_type": pandas_type, "numpy_type": numpy_type, "metadata": None}


def compact_log(draft: Draft) -> None:
    """Merge the newest files of each relation, if they are many and small. Every row is kept."""
    for name, model in GRAPH.of_kind("log").items():
        files = draft.manifest.log_files(name)
        small = list(takewhile(lambda file: file.size < SMALL_FILE_BYTES, reversed(files)))
        if len(small) > MAX_SMALL_FILES:
            order = "filed_at" if "filed_at" in model.types else "run_number"
            query = f"{draft.database.scan(model, small)} order by {order}"
            merged = draft.write_log_file(name, query, run_range(small[-1].path)[0], run_range(small[0].path)[1])
            assert merged is not None
            files[-len(small) :] = [merged]
