"""The lake's one writer: it holds the lock, commits drafts, and clears what earlier writers left."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from tasklake.errors import TasklakeError, UsageError
from tasklake.lake.database import Database, working_database
from tasklake.lake.draft import Draft, compact_log
from tasklake.lake.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    Manifest,
    Superseded,
    declared_log_columns,
    find_manifest,
    part_name,
    read_manifest,
    refuse_unknown_log,
)
from tasklake.lake.tables import build_whole_tables
from tasklake.storage.base import SCRATCH, Lock, Overtaken, Storage

# A superseded file stays for readers that began before the commit, until either of these has passed.
GRACE_SECONDS = 3600
GRACE_SESSIONS = 10
DATA_FOLDERS = ("log", "store")
# Which file each published one is a copy of. It is written last, so it never claims too much.
RECORD = "published.json"


class Writer:
    def __init__(self, database: Database, lock: Lock, load: Callable[[Storage], Manifest]) -> None:
        self.database = database
        self.storage = storage = database.storage
        self._lock = lock
        # Before the manifest itself, so that a change in between fails the commit and is not overwritten.
        self._generation = storage.generation(MANIFEST)
        self.manifest = load(storage)
        refuse_unknown_log(storage, self.manifest)
        self._session = self.manifest.session_count + 1

    def begin_session(self) -> None:
        """Count what follows as another export, so that a long backfill keeps only its latest superseded files."""
        self._session = self.manifest.session_count + 1

    @contextmanager
    def draft(self, staged_bytes: int = 0) -> Iterator[Draft]:
        """A draft under the next run's number, whose files are removed again unless it is committed."""
        try:
            with self.database.scratch() as database:
                database.expect(self.manifest.size() + staged_bytes)
                draft = Draft(database, self.manifest)
                draft.begin_run()
                yield draft
        except Overtaken:
            raise  # Files that this writer takes for strays may be the other's.
        except Exception:
            with suppress(Exception):
                # The commit may have gone through before the failure, so ask the lake and not this object.
                self._generation = self.storage.generation(MANIFEST)
                self.manifest = find_manifest(self.storage) or self.manifest
                self.remove_strays()
            raise

    def commit_action(self, draft: Draft, action: str, records: Sequence[str] = ()) -> None:
        """Commit a draft that is no run of an export. It keeps its number only if it has added to the log."""
        if draft.manifest.log == draft.committed.log and not records:
            draft.manifest.run_count -= 1
        else:
            # Last of the log's files, so that an action found in it is known to be whole.
            draft.append_rows("log_actions", [{"action": each} for each in (action, *records)])
        self.commit(draft)

    def commit(self, draft: Draft) -> None:
        build_whole_tables(draft)
        compact_log(draft)
        manifest, now = draft.manifest, time.time()
        manifest.format_version, manifest.log_columns = FORMAT_VERSION, declared_log_columns()
        manifest.fingerprints = {table: manifest.fingerprints[table] for table in manifest.tables}
        current = {file.path for file in manifest.files()}
        manifest.session_count = self._session
        manifest.superseded = [
            old
            for old in self.manifest.superseded
            if old.session == self._session
            or (now - old.at < GRACE_SECONDS and self._session - old.session < GRACE_SESSIONS)
        ] + [Superseded(file.path, now, self._session) for file in self.manifest.files() if file.path not in current]
        self.replace_manifest(manifest)
        publish(self.storage, manifest)
        self.remove_strays()

    def replace_manifest(self, manifest: Manifest) -> None:
        self._lock.verify()
        self._generation = self.storage.swap(MANIFEST, msgspec.json.encode(manifest), self._generation)
        self.manifest = manifest

    def remove_replaced_log(self) -> None:
        """After files of the log were written again. If the manifest were lost, nothing would tell old from new."""
        self.manifest.superseded = [old for old in self.manifest.superseded if not old.path.startswith("log/")]
        self.remove_strays()

    def remove_strays(self) -> None:
        """Remove data files that no reader can need: those never committed, and those past their grace."""
        needed = {file.path for file in self.manifest.files()} | {old.path for old in self.manifest.superseded}
        present = [path for folder in DATA_FOLDERS for path in self.storage.sizes(folder)]
        if strays := [path for path in present if path not in needed and path.endswith(".parquet")]:
            self._lock.verify()
            self.storage.remove(strays)


@contextmanager
def locked(storage: Storage, load: Callable[[Storage], Manifest]) -> Iterator[Writer]:
    """Hold the lock, with the manifest that `load` gives once it is held."""
    lock = storage.lock()
    with working_database(storage) as database:
        lock.acquire()
        try:
            storage.close()
            yield Writer(database, lock, load)
        finally:
            storage.close()
            lock.release()


@contextmanager
def open_writer(storage: Storage, *, is_demo: bool | None = False) -> Iterator[Writer]:
    """A writer for a lake that is started if need be, and recovered if its last writer died."""
    refuse_mixing(storage, is_demo)
    with locked(storage, lambda _: find_manifest(storage) or Manifest(is_demo=bool(is_demo))) as writer:
        try:
            if not writer.manifest.run_count:
                # Written before any data, so that data without a manifest always means damage.
                writer.replace_manifest(writer.manifest)
            writer.remove_strays()
            # A damaged lake fails in the work that follows, with a better message than a missing link gives.
            with suppress(FileNotFoundError):
                publish(storage, writer.manifest)
            yield writer
        finally:
            storage.close()
            if not writer.manifest.run_count and not any(storage.sizes(each) for each in (*DATA_FOLDERS, "staging")):
                storage.remove([MANIFEST])


def refuse_mixing(storage: Storage, is_demo: bool | None) -> None:
    manifest = read_manifest(storage) if is_demo is None else find_manifest(storage)
    if manifest is None:
        present = (path for folder in (*DATA_FOLDERS, "tables", "staging") for path in storage.sizes(folder))
        if any(not path.startswith(f"{SCRATCH}/") for path in present):
            raise UsageError(f"{storage.url} is not a lake, and holds files where a lake's go. Give another --lake.")
    elif manifest.is_demo and is_demo is False:
        raise TasklakeError(f"{storage.url} is the demo's lake of simulated tasks. Give another --lake for real ones.")
    elif is_demo and not manifest.is_demo:
        raise TasklakeError(f"{storage.url} holds real tasks, and the demo's are simulated. Give it another --lake.")


def published_files(manifest: Manifest) -> dict[str, tuple[str, int]]:
    """Each path in `tables/`, with the path and size of its source."""
    return {
        f"tables/{table}/{part_name(part)}.parquet": (file.path, file.size)
        for table, parts in manifest.tables.items()
        for part, file in parts.items()
    }


def publish(storage: Storage, manifest: Manifest) -> None:
    wanted, present, record = published_files(manifest), storage.sizes("tables"), _read_record(storage)
    for path, (source, size) in wanted.items():
        if record.get(path) != source or present.get(path) != size:
            storage.link(source, path)
    storage.remove(path for path in present if path not in wanted and "/from-" in path)
    if _sources(manifest) != record:
        storage.write(RECORD, msgspec.json.encode(_sources(manifest)), durable=False)


def is_published(storage: Storage, manifest: Manifest) -> bool:
    """False from a commit until its writer, or the next one, has refreshed `tables/`."""
    return _read_record(storage) == _sources(manifest)


def _sources(manifest: Manifest) -> dict[str, str]:
    return {path: source for path, (source, _) in published_files(manifest).items()}


def _read_record(storage: Storage) -> dict[str, str]:
    try:
        return msgspec.json.decode(storage.read(RECORD) or b"{}", type=dict[str, str])
    except msgspec.DecodeError:
        return {}
