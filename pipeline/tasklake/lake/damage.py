"""Finding damaged files, and saying what to do about a failure."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import duckdb

from tasklake.errors import TasklakeError
from tasklake.lake.manifest import DataFile, find_manifest
from tasklake.storage.base import Storage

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
        return f"{storage.url}/{path} is {fault}. {HOW_TO_RECOVER_LOG if path.startswith('log/') else REBUILD}"
    return None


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
        if isinstance(error, duckdb.Error) and (damage := damage_behind(storage, error)):
            raise TasklakeError(damage) from error
        if isinstance(error, BrokenPipeError | duckdb.ProgrammingError) and "parquet" not in str(error).lower():
            raise
        raise TasklakeError(
            f"Work on the lake at {storage.url} failed: {cause}. `tasklake check` looks for damaged files."
        ) from error
