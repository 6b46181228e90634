"""Checked records wait here for their commit, in small files, with a checkpoint that lets a run resume."""

import threading
import time
import uuid
from collections.abc import Sequence
from datetime import datetime
from functools import partial

import msgspec

from tasklake.api.events import EventPage
from tasklake.api.pace import Stopped
from tasklake.api.tasks import AgentReading, Reject, Version, take_new_pieces
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Runner
from tasklake.graph.sql_text import constant
from tasklake.lake.database import json_lines
from tasklake.lake.erasures import ErasedTasks
from tasklake.lake.runs import Staged
from tasklake.storage.base import Storage

CHECKPOINT = "checkpoint.json"
FLUSH_BYTES = 4 * 2**20
FLUSH_SECONDS = 1.0
KEEP_SECONDS = 7 * 86400
# Staged records of one kind are read many times, so up to this size they are held in memory.
PARSED_ONCE_BYTES = 16 * 2**20
# In a bucket each file costs requests, so there they are fewer and larger.
SLOW_FLUSH_SECONDS = 10.0
EVENT_LANE = "streams"


class Absence(msgspec.Struct):
    """GetTask said 404."""

    task_key: str
    observed_at: datetime | None


class Cursor(msgspec.Struct):
    """How far a task's events have been read."""

    task_key: str
    observed_at: datetime | None
    page_token: str | None
    state: str
    fetch_number: int = 0


class Chain(msgspec.Struct):
    """How far one chain of pages has come."""

    token: str | None = None
    reached: datetime | None = None
    is_at_end: bool = False


class Chunk(msgspec.Struct):
    kind: str
    path: str
    size: int
    lane: str = ""


class Checkpoint(msgspec.Struct, kw_only=True):
    # The settings that decide what a record holds. A run with others starts afresh.
    recipe: str = ""
    saved_at: float = 0
    started_at: datetime | None = None
    finished_at: datetime | None = None
    fetch_count: int = 0
    file_count: int = 0
    chains: dict[str, Chain] = {}
    chunks: list[Chunk] = []
    # Of the staged tasks that name no model, noted as they pass because reading their files again would be slow.
    agent_keys: set[str] = set()


class Staging:
    """Threads may share one. A checkpoint never runs ahead of the records that it follows."""

    def __init__(self, storage: Storage, folder: str, checkpoint: Checkpoint, erased: ErasedTasks) -> None:
        self.checkpoint = checkpoint
        self._erased = erased
        self.event_row_count = 0
        self._storage = storage
        self._folder = folder
        self._lock = threading.RLock()
        self._buffers: dict[tuple[str, str], list[bytes]] = {}
        self._buffered_bytes = 0
        self._flush_seconds = SLOW_FLUSH_SECONDS if storage.write_interval_seconds else FLUSH_SECONDS
        self._flushed_at = self._saved_at = time.monotonic()
        self._is_saved = True
        self._is_closed = False
        self._known_rejects: set[tuple[int, str]] = set()
        self._known_pieces: set[tuple[str, int]] = set()
        self._encode = msgspec.json.Encoder().encode_lines

    def add_tasks(
        self, versions: list[Version], rejects: list[Reject], now: datetime, chain: tuple[str, Chain] | None = None
    ) -> None:
        """Stage a page, together with the position of its chain after it."""
        self._erased.drop_text(versions)
        observed_at = now.isoformat()
        with self._lock:
            for number, version in enumerate(versions, self.checkpoint.fetch_count):
                version.fetch_number, version.observed_at = number, observed_at
                if version.pieces:
                    self._buffer("pieces", take_new_pieces(version, self._known_pieces))
            self.checkpoint.fetch_count += len(versions)
            # Files of one chain hold neighbouring times, which lets a reader of the log skip the others.
            self._buffer("versions", versions, chain[0] if chain else "")
            self._note_agents(versions)
            self._add_rejects(rejects, now)
            if chain:
                self.checkpoint.chains[chain[0]] = msgspec.structs.replace(chain[1])
            self._finish_adding(now)

    def add_absence(self, task_key: str) -> None:
        with self._lock:
            self._buffer("absences", [Absence(task_key, self.checkpoint.finished_at)])

    def add_agent(self, reading: AgentReading, now: datetime | None) -> None:
        with self._lock:
            now = now or self.checkpoint.finished_at
            assert now is not None
            reading.observed_at = now.isoformat()
            self._buffer("agents", [reading])

    def add_events(self, cursor: Cursor, page: EventPage | None = None) -> None:
        with self._lock:
            cursor.fetch_number = self.checkpoint.fetch_count
            cursor.observed_at = cursor.observed_at or self.checkpoint.finished_at
            assert cursor.observed_at is not None
            self.checkpoint.fetch_count += 1
            self._buffer("cursors", [cursor], EVENT_LANE)
            if page:
                self._buffer("events", page.events, EVENT_LANE)
                self._buffer("tool_steps", page.tool_steps, EVENT_LANE)
                self._add_rejects(page.rejects, cursor.observed_at, EVENT_LANE)
                self.event_row_count += len(page.events) + len(page.tool_steps)
            self._finish_adding(cursor.observed_at)

    def flush(self) -> None:
        with self._lock:
            if not self._buffers:
                return
            chunks = [self._write(kind, lane, b"".join(lines)) for (kind, lane), lines in self._buffers.items()]
            self.checkpoint.chunks += chunks
            self._buffers, self._buffered_bytes = {}, 0
            self._flushed_at, self._is_saved = time.monotonic(), False
            # An older checkpoint is still good, so one that the storage would make wait is left out.
            if self._flushed_at - self._saved_at >= self._storage.write_interval_seconds:
                self._save()

    def close(self, *, is_interrupted: bool = False) -> None:
        """Write what has come so far, and take no more from threads that are still ending."""
        with self._lock:
            self._is_closed = True
            self.flush()
            if is_interrupted and not self._is_saved:
                self._save()

    def supply(self, runner: Runner) -> None:
        self.flush()
        supply_staged(runner, self._storage, self.checkpoint)

    def _save(self) -> None:
        self.checkpoint.saved_at = time.time()
        self._storage.write(f"{self._folder}/{CHECKPOINT}", msgspec.json.encode(self.checkpoint), durable=False)
        self._saved_at, self._is_saved = time.monotonic(), True

    def _write(self, kind: str, lane: str, data: bytes) -> Chunk:
        self.checkpoint.file_count += 1
        # The next slice counts from 1 again, and a bucket takes one name only once a second.
        name = f"{kind}-{lane}-{self.checkpoint.file_count:06}-{uuid.uuid4().hex[:8]}.jsonl"
        chunk = Chunk(kind, f"{self._folder}/{name}", len(data), lane)
        self._storage.write(chunk.path, data, durable=False)
        return chunk

    def _buffer(self, kind: str, rows: Sequence[msgspec.Struct], lane: str = "") -> None:
        if self._is_closed:
            raise Stopped
        if rows:
            lines = self._encode(rows)
            self._buffers.setdefault((kind, lane), []).append(lines)
            self._buffered_bytes += len(lines)

    def _note_agents(self, versions: list[Version]) -> None:
        found = {(each.task_key.rpartition("/tasks/")[0], each.agent) for each in versions if not each.has_model}
        self.checkpoint.agent_keys.update(f"{location}/agents/{agent}" for location, agent in found if agent)

    def _add_rejects(self, rejects: list[Reject], now: datetime, lane: str = "") -> None:
        """Listings overlap, so a record may come twice."""
        unseen = [each for each in rejects if (each.fingerprint, each.reason) not in self._known_rejects]
        for reject in unseen:
            self._known_rejects.add((reject.fingerprint, reject.reason))
            reject.observed_at, reject.fingerprint = now.isoformat(), 0
        self._buffer("rejects", unseen, lane)

    def _finish_adding(self, now: datetime) -> None:
        self.checkpoint.started_at = self.checkpoint.started_at or now
        self.checkpoint.finished_at = max(self.checkpoint.finished_at or now, now)
        if self._buffered_bytes > FLUSH_BYTES or time.monotonic() - self._flushed_at > self._flush_seconds:
            self.flush()


def supply_staged(
    runner: Runner, storage: Storage, checkpoint: Checkpoint, observed_at: datetime | None = None
) -> None:
    """Show the staged records as `staged_versions`, `staged_events` and so on. `observed_at` replaces their own."""
    for name, model in GRAPH.of_kind("staged").items():
        sizes = {chunk.path: chunk.size for chunk in checkpoint.chunks if f"staged_{chunk.kind}" == name}
        is_dated = observed_at and "observed_at" in model.types
        dated = f"replace ({constant(observed_at, 'timestamptz')} as observed_at)" if is_dated else ""
        rows = f"select * {dated} from {json_lines(map(storage.locate, sorted(sizes)), model)}"
        if sizes:
            runner.supply(name, rows, is_stored=sum(sizes.values()) < PARSED_ONCE_BYTES)


def staged_in(storage: Storage, checkpoint: Checkpoint, observed_at: datetime | None = None) -> Staged:
    supply = partial(supply_staged, storage=storage, checkpoint=checkpoint, observed_at=observed_at)
    return Staged(supply, sum(chunk.size for chunk in checkpoint.chunks))


def resume_staging(
    storage: Storage, folder: str, recipe: str, erased: ErasedTasks, *, keeps_tasks: bool, keeps_events: bool
) -> Staging:
    """Go on from what an interrupted run left, as far as it is wanted and whole."""
    sizes = storage.sizes(folder)
    checkpoint = _read_checkpoint(storage, folder)
    if not checkpoint or checkpoint.recipe != recipe or any(sizes.get(c.path) != c.size for c in checkpoint.chunks):
        checkpoint = Checkpoint(recipe=recipe)
    kept = [c for c in checkpoint.chunks if (keeps_events if c.lane == EVENT_LANE else keeps_tasks)]
    if not keeps_tasks:
        checkpoint.chains, checkpoint.started_at, checkpoint.finished_at = {}, None, None
        checkpoint.agent_keys = set()
    checkpoint.chunks = kept
    needed = {chunk.path for chunk in kept}
    if kept:
        storage.write(f"{folder}/{CHECKPOINT}", msgspec.json.encode(checkpoint), durable=False)
        needed.add(f"{folder}/{CHECKPOINT}")
    storage.remove(sizes.keys() - needed)
    return Staging(storage, folder, checkpoint, erased)


def clear_staging(storage: Storage, folder: str) -> None:
    storage.remove(storage.sizes(folder))


def clear_abandoned_staging(storage: Storage) -> None:
    """Remove what no run will resume."""
    for folder in {"/".join(path.split("/")[:2]) for path in storage.sizes("staging")}:
        checkpoint = _read_checkpoint(storage, folder)
        if not checkpoint or not checkpoint.recipe or time.time() - checkpoint.saved_at > KEEP_SECONDS:
            clear_staging(storage, folder)


def _read_checkpoint(storage: Storage, folder: str) -> Checkpoint | None:
    try:
        return msgspec.json.decode(storage.read(f"{folder}/{CHECKPOINT}") or b"", type=Checkpoint)
    except (msgspec.DecodeError, NotADirectoryError):
        return None
