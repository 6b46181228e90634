"""The manifest names every current file. Replacing it is what commits a run."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from tasklake.errors import TasklakeError
from tasklake.graph.models import GRAPH, Model, fingerprint
from tasklake.storage.base import Storage

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
DEMO_NOTICE = "SIMULATED.txt"
# A part is named by the microsecond at which its range of creation times starts. This one is open at the start.
FIRST_PART = -(2**62)
# In task_facts, the tasks whose time still runs have this part, whenever they were created.
RUNNING_PART = 2**62


class DataFile(msgspec.Struct, frozen=True):
    path: str
    rows: int
    size: int
    crc32: int


class Superseded(msgspec.Struct, frozen=True):
    """A file that readers of an earlier manifest may still need."""

    path: str
    at: float
    session: int


class _Versioned(msgspec.Struct):
    format_version: int


class Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    is_demo: bool = False
    run_count: int = 0
    session_count: int = 0
    log: dict[str, list[DataFile]] = {}
    tables: dict[str, dict[int, DataFile]] = {}
    superseded: list[Superseded] = []
    # Of the definition that made each table. Format 1 has none.
    fingerprints: dict[str, str] = {}
    # Every column that a file of the log may hold. A writer that does not know one would drop it on merging files.
    log_columns: dict[str, list[str]] = {}

    def log_files(self, name: str) -> list[DataFile]:
        return self.log.get(log_folder(name), [])

    def size(self) -> int:
        return sum(file.size for file in self.files())

    def files_of(self, model: Model) -> list[DataFile]:
        return self.log_files(model.name) if model.kind == "log" else list(self.tables.get(model.name, {}).values())

    def has_older_log(self) -> bool:
        """Whether it may need the migration. That holds for a manifest that was made again from the log, too."""
        return bool(self.run_count) and "log_texts" not in self.log_columns

    def is_current(self, table: str) -> bool:
        return table in self.tables and self.fingerprints.get(table) == fingerprint(table)

    def stale_tables(self) -> list[str]:
        """Those that are missing, or were made by another definition than this release's."""
        return [table for table in GRAPH.of_kind("table") if not self.is_current(table)]

    def files(self) -> Iterator[DataFile]:
        for files in self.log.values():
            yield from files
        for parts in self.tables.values():
            yield from parts.values()

    def parts(self) -> list[int]:
        return sorted(self.tables.get("tasks", [FIRST_PART]))

    def last_run(self, name: str) -> int:
        """That added to this relation of the log. It follows from the names of the files, so that none is read."""
        return max((run_range(file.path)[1] for file in self.log_files(name)), default=0)

    def copy(self) -> "Manifest":
        return msgspec.json.decode(msgspec.json.encode(self), type=Manifest)


class ManifestDamaged(TasklakeError):
    def __init__(self, storage: Storage, fault: str) -> None:
        super().__init__(f"{storage.url}/{MANIFEST} is {fault}. Run `tasklake rebuild` to make it again from the log.")


class NoLake(TasklakeError):
    def __init__(self, storage: Storage) -> None:
        super().__init__(
            f"There is no lake with a finished export at {storage.url}. Run `tasklake export SOURCE` first, or "
            "point --lake at an existing lake. `tasklake demo` makes one to try, at data/demo."
        )


def find_manifest(storage: Storage) -> Manifest | None:
    """The manifest, or None where no lake has been started."""
    data = storage.read(MANIFEST)
    if data is None:
        if any(path.startswith("log/export_runs/") for path in storage.sizes("log")):
            raise ManifestDamaged(storage, "missing")
        return None
    try:
        version = msgspec.json.decode(data, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise TasklakeError(
                f"The lake at {storage.url} has format version {version}, newer than this tasklake's "
                f"{FORMAT_VERSION}. Upgrade tasklake."
            )
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeError):
        raise ManifestDamaged(storage, "damaged") from None


def read_manifest(storage: Storage) -> Manifest:
    """The manifest of a lake that has something to read."""
    manifest = find_manifest(storage)
    if manifest is None or not manifest.run_count:
        raise NoLake(storage)
    return manifest


def log_folder(name: str) -> str:
    """The relation log_versions is the folder log/versions."""
    return name.removeprefix("log_")


def declared_log_columns() -> dict[str, list[str]]:
    return {name: list(model.types) for name, model in GRAPH.of_kind("log").items()}


def refuse_unknown_log(storage: Storage, manifest: Manifest) -> None:
    known = declared_log_columns()
    for name, columns in () if manifest.has_older_log() else manifest.log_columns.items():
        if manifest.log_files(name) and not set(columns) <= set(known.get(name, ())):
            raise TasklakeError(
                f"A newer tasklake wrote the lake at {storage.url}, and this one would lose part of "
                f"log/{log_folder(name)}. Upgrade tasklake."
            )


def run_range(path: str) -> tuple[int, int]:
    """The first and last run in a file of the log."""
    first, last, _ = path.rpartition("/")[2].split("-")
    return int(first), int(last)


def part_name(part: int) -> str:
    return {FIRST_PART: "from-start", RUNNING_PART: "running"}.get(part, f"from-{part}")


def forget_erased_copies(storage: Storage, manifest: Manifest) -> None:
    """Drop the copies of files that the lake no longer has, if it has ever had an erasure."""
    if manifest.log_files("log_erasures"):
        with suppress(OSError):  # A cache that can't be written must not stop a report.
            storage.prune_cache([*(file.path for file in manifest.files()), *(old.path for old in manifest.superseded)])
