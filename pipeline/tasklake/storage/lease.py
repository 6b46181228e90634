"""One writer at a time, on object storage, where nothing ends with a process."""

import logging
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import filelock
import msgspec

from tasklake.errors import TasklakeError
from tasklake.storage.base import MANIFEST, Holder, LakeBusy, Overtaken
from tasklake.storage.objects import Objects

log = logging.getLogger(__name__)

FOLDER = "leases"
LEASE_SECONDS = 120


class LeaseLost(Overtaken):
    def __init__(self, holder: Holder | None) -> None:
        TasklakeError.__init__(
            self,
            f"This writer's lease on the lake lapsed, and another took over ({holder or 'since finished'}). "
            "Nothing more was committed; the next export catches up.",
        )


class _Term(msgspec.Struct):
    holder: Holder
    # 0 once it is released.
    expires_at: float
    # Host names and process ids repeat between containers, so this is what tells holders apart.
    token: uuid.UUID | None = None


class Lease:
    """Whoever made the highest-numbered object in the folder holds the lease, until it lapses.

    Taking over and releasing both create the next number, which the storage lets only one writer do. The highest
    object is never deleted, so a number is never won twice, and no writer changes an object of another.
    """

    def __init__(self, objects: Objects, clock: Callable[[], float] = time.time) -> None:
        self._objects = objects
        self._clock = clock
        self._term = _Term(Holder.this_process(), 0, uuid.uuid4())
        self._sign_of_life = filelock.FileLock(_sign_of_life(self._term), blocking=False, thread_local=False)
        self._number = 0
        self._generation: int | None = None
        self._turn = threading.Lock()
        self._released = threading.Event()
        self._renewing = threading.Thread(target=self._keep_renewing, daemon=True)

    def acquire(self) -> None:
        older = self._generations()
        last = self._read(max(older)) if older else None
        if last and last.expires_at > self._clock() and not _has_died(last):
            raise LakeBusy(last.holder)
        self._sign_of_life.acquire()
        try:
            self._claim(max(older, default=0) + 1)
            if last is None or last.expires_at:
                self._shut_out_last_holder()
            self._objects.remove(map(_path, older))
        except BaseException:
            self._end()
            raise
        self._renewing.start()

    def verify(self) -> None:
        with self._turn:
            self._look()
            if self._seconds_left() < LEASE_SECONDS * 7 / 8:
                self._write()
                self._look()  # Another may have found it lapsed just before it was renewed.

    def verify_if_late(self) -> None:
        """Costs nothing, unless renewals were missed, as when the process was paused."""
        if self._renewing.is_alive() and self._seconds_left() < LEASE_SECONDS / 2:
            self.verify()

    def release(self) -> None:
        self._released.set()
        self._renewing.join()
        try:
            with suppress(Overtaken):
                self._look()
                ended = msgspec.structs.replace(self._term, expires_at=0)
                self._objects.replace(_path(self._number + 1), msgspec.json.encode(ended), None)
        finally:
            self._end()

    def _claim(self, number: int) -> None:
        self._number = number
        try:
            self._write()
            self._look()
        except Overtaken:
            winner = self._read(max(self._generations(), default=number))
            raise LakeBusy(winner.holder if winner else None) from None

    def _shut_out_last_holder(self) -> None:
        """It may be alive, and about to commit files that this writer will remove as strays.

        Writing the manifest again, unchanged, gives it a new generation, so that such a commit fails.
        """
        generation = self._objects.generation(MANIFEST)
        if generation is not None and (manifest := self._objects.read(MANIFEST)):
            with suppress(Overtaken):  # Its commit came first, and this writer will build on it.
                self._objects.replace(MANIFEST, manifest, generation)

    def _look(self) -> None:
        generations = self._generations()
        newest = max(generations, default=0)
        if (newest, generations.get(newest)) != (self._number, self._generation):
            term = self._read(newest)
            if newest != self._number or term is None or term.token != self._term.token:
                raise LeaseLost(term.holder if term and term.expires_at else None)
            self._generation = generations[newest]  # A renewal was made, and its answer was lost.

    def _keep_renewing(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 4):
            try:
                self.verify()
            except Exception as error:  # The check before each commit is what decides.
                log.info("The lease could not be renewed: %s", error)

    def _write(self) -> None:
        term = msgspec.structs.replace(self._term, expires_at=self._clock() + LEASE_SECONDS)
        self._generation = self._objects.replace(_path(self._number), msgspec.json.encode(term), self._generation)
        self._term = term

    def _end(self) -> None:
        self._sign_of_life.release()
        _sign_of_life(self._term).unlink(missing_ok=True)

    def _seconds_left(self) -> float:
        return self._term.expires_at - self._clock()

    def _read(self, number: int) -> _Term | None:
        try:
            return msgspec.json.decode(self._objects.read(_path(number)) or b"", type=_Term)
        except msgspec.DecodeError:
            return None

    def _generations(self) -> dict[int, int]:
        found = {path.rpartition("/")[2]: each.generation for path, each in self._objects.listing(FOLDER).items()}
        return {int(name): generation for name, generation in found.items() if name.isdecimal()}


def _path(number: int) -> str:
    return f"{FOLDER}/{number:012}"


def _sign_of_life(term: _Term) -> Path:
    """A file on the holder's own disk, which the operating system keeps locked for as long as the holder lives."""
    return Path(tempfile.gettempdir(), f"tasklake-lease-{term.token}")


def _has_died(term: _Term) -> bool:
    """True only where that is certain: the holder's file is on this disk, and nothing has it locked."""
    file = _sign_of_life(term)
    if file.exists():
        with suppress(OSError), filelock.FileLock(file, blocking=False):
            file.unlink()
            return True
    return False
