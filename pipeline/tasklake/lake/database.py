"""A DuckDB connection over a lake's files, and what to do when one of them fails."""

import glob
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Self

import duckdb

from tasklake.api.tasks import MAX_TASK_BYTES
from tasklake.errors import TasklakeError
from tasklake.graph.models import Model
from tasklake.graph.runner import Purpose, Runner
from tasklake.graph.sql_text import literal
from tasklake.lake.manifest import DataFile, Manifest, find_manifest
from tasklake.storage.base import Storage

# Beyond this DuckDB spills to disk. Each thread needs its share, so their number is capped with it.
MEMORY_LIMIT = "500MB"
MAX_THREADS = 4
# With fewer bytes to read, most of the work is planning queries, and more threads only take time to wake.
FEW_BYTES = 2**20
_CAP_THREADS = f"set threads = least(current_setting('threads'), {MAX_THREADS})"
REBUILD = "Run `tasklake rebuild`, which makes every table again from the log."
HOW_TO_RECOVER_LOG = (
    "Restore it from a backup. Without one, `tasklake rebuild --skip-damaged` goes on without its rows, and "
    "`tasklake export --full` then fetches the present again."
)
_NOT_FROM_FILES = (
    duckdb.ParserException,
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.DataError,
    duckdb.OutOfMemoryException,
    duckdb.InterruptException,
)


class Database:
    def __init__(
        self,
        storage: Storage,
        connection: duckdb.DuckDBPyConnection,
        folder: Path,
        catalog: str | None = None,
        is_first: bool = True,
    ) -> None:
        self.storage = storage
        # A temporary one, which lasts as long as the connection.
        self.folder = folder
        self.connection = connection
        self._catalog = catalog
        self._is_first = is_first

    def stored(self, manifest: Manifest, model: Model) -> str | None:
        """A query for the rows that the manifest has of a table or of the log. None for any other relation."""
        return self.scan(model, manifest.files_of(model)) if model.kind in ("log", "table") else None

    def runner_over(self, manifest: Manifest) -> Runner:
        return Runner(self.connection, partial(self.stored, manifest), Purpose.WRITING, "temp")

    def scan(self, model: Model, files: Iterable[DataFile] | str) -> str:
        """A query for the rows of these files, or of those whose list an expression gives."""
        if not (paths := files if isinstance(files, str) else [file.path for file in files]):
            return model.empty_query
        if model.kind != "log":
            return f"select * from {self.parquet(paths)}"
        # The log's files are never rewritten for a new column, so older ones lack it.
        rows = f"select * from {self.parquet(paths, ', union_by_name = true')}"
        return f"select {model.select_list} from ({rows} union all by name {model.empty_query})"

    def scan_parts(self, model: Model, files: Mapping[int, DataFile]) -> str:
        """As `scan`, with the `part` that each row comes from."""
        if not files:
            return f"select *, null::bigint as part from ({model.empty_query})"
        source = self.parquet([file.path for file in files.values()])
        return f"select *, ({list(files)}::bigint[])[file_index::bigint + 1] as part from {source}"

    def parquet(self, paths: Iterable[str] | str, options: str = "") -> str:
        """`paths` may also be an expression that gives their list."""
        files = paths if isinstance(paths, str) else f"[{', '.join(map(literal, self.locate(paths)))}]"
        return f"read_parquet({files}, hive_partitioning = false{options})"

    def locate(self, paths: Iterable[str]) -> list[str]:
        """A file of a trial has its full path."""
        return [glob.escape(path) if Path(path).is_absolute() else self.storage.locate(path) for path in paths]

    @property
    def threads(self) -> int:
        return int(self.connection.execute("select current_setting('threads')").fetchall()[0][0])

    def expect(self, byte_count: int) -> None:
        """Take one thread or all, for work on files of that size."""
        self.connection.execute("set threads = 1" if byte_count < FEW_BYTES else f"reset threads; {_CAP_THREADS}")

    @contextmanager
    def in_order(self) -> Iterator[None]:
        """For copying a file of the log. One thread keeps neighbouring times together, so readers can skip most."""
        threads = self.threads
        self.connection.execute("set threads = 1")
        try:
            yield
        finally:
            self.connection.execute(f"set threads = {threads}")

    def cursor(self) -> "Database":
        """The same database for another thread or reader, with private tables of its own."""
        connection = self.connection.cursor()
        if self._catalog:
            connection.execute(f"use {self._catalog}")
        return Database(self.storage, connection, self.folder, self._catalog, is_first=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.connection.close()
        if self._is_first:
            shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def scratch(self) -> Iterator["Database"]:
        """An empty database for one piece of work. It opens ten times as fast as a new one."""
        catalog = f"scratch_{uuid.uuid4().hex}"
        self.connection.execute(f"attach ':memory:' as {catalog}")
        try:
            with (
                explained(self.storage),
                Database(self.storage, self.connection, self.folder, catalog).cursor() as database,
            ):
                yield database
        finally:
            self.connection.execute(f"detach {catalog}")


def json_lines(located: Iterable[str], model: Model) -> str:
    """What reads these files of records, which have the relation's columns."""
    return (
        f"read_json([{', '.join(map(literal, located))}], format = 'newline_delimited', columns = {model.types}, "
        f"hive_partitioning = false, maximum_object_size = {MAX_TASK_BYTES + 2**20})"
    )


def connect(storage: Storage, file: Path | None = None) -> Database:
    folder = tempfile.mkdtemp(prefix="tasklake-")
    connection = duckdb.connect(
        file or ":memory:",
        config={
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": f"{folder}/spill",
            "autoinstall_known_extensions": False,
        },
    )
    connection.execute(
        f"{_CAP_THREADS}; set global TimeZone = 'UTC';"
        "set global parquet_metadata_cache = true; set enable_external_file_cache = false;"
    )
    # It would draw on stdout. In a notebook without ipywidgets it is off, and setting it at all is an error.
    if connection.execute("select current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("set enable_progress_bar = false")
    storage.attach(connection)
    weakref.finalize(connection, shutil.rmtree, folder, ignore_errors=True)
    return Database(storage, connection, Path(folder))


@contextmanager
def working_database(storage: Storage) -> Iterator[Database]:
    """A database for the pipeline's own steps, which need not keep rows in order."""
    with explained(storage), connect(storage) as database:
        database.connection.execute("set global preserve_insertion_order = false")
        yield database


def damaged_files(storage: Storage, files: Iterable[DataFile]) -> Iterator[tuple[str, str]]:
    """The paths of the files that are not as they were written, each with what is wrong."""
    for file in files:
        checksum = storage.checksum(file.path)
        if checksum != file.crc32:
            yield file.path, "missing" if checksum is None else "damaged"


def damage_behind(storage: Storage, error: duckdb.Error) -> str | None:
    """A message on the damaged file that may have caused the error. DuckDB's own does not always name one."""
    manifest = None if isinstance(error, _NOT_FROM_FILES) else find_manifest(storage)
    if manifest is None:
        return None
    named = [file for file in manifest.files() if file.path in str(error)]
    for path, fault in damaged_files(storage, named or manifest.files()):
        return damage_in_words(storage, path, fault)
    return None


def damage_in_words(storage: Storage, path: str, fault: str) -> str:
    return f"{storage.url}/{path} is {fault}. {HOW_TO_RECOVER_LOG if path.startswith('log/') else REBUILD}"


@contextmanager
def explained(storage: Storage) -> Iterator[None]:
    """Turn trouble with a file into a message with a next step."""
    try:
        yield
    except (duckdb.Error, OSError) as error:
        cause = str(error).split("\n")[0].rstrip(".")
        if any(sign in cause for sign in ("No space left", "File too large", "quota exceeded")):
            raise TasklakeError(f"The disk is full ({cause}). Free some space and run it again.") from None
        if any(sign in cause for sign in ("Permission denied", "Read-only file system", "Operation not permitted")):
            raise TasklakeError(
                f"A file or folder is read-only, or closed to this user ({cause}). Run the command as a user "
                "who may write there."
            ) from None
        if isinstance(error, duckdb.OutOfMemoryException):
            raise TasklakeError(
                f"Work on the lake at {storage.url} needs more than DuckDB's {MEMORY_LIMIT} of memory and the room in "
                f"{tempfile.gettempdir()}. The lake is unharmed. Free some room there, or ask for less at once."
            ) from error
        if isinstance(error, duckdb.Error) and (damage := damage_behind(storage, error)):
            raise TasklakeError(damage) from error
        if isinstance(error, BrokenPipeError | duckdb.ProgrammingError) and "parquet" not in str(error).lower():
            raise
        raise TasklakeError(
            f"Work on the lake at {storage.url} failed: {cause}. `tasklake check` looks for damaged files."
        ) from error
