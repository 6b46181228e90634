"""Where a lake's files live. Paths are relative to the lake, with forward slashes."""

import os
import socket
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Protocol

import duckdb
import msgspec

from tasklake.errors import TasklakeError
from tasklake.text import printable

MANIFEST = "manifest.json"
SCRATCH = "staging/scratch"


class Holder(msgspec.Struct):
    pid: int
    host: str
    since: str

    @classmethod
    def this_process(cls) -> "Holder":
        return cls(os.getpid(), socket.gethostname(), f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC")

    def __str__(self) -> str:
        return printable(f"process {self.pid} on {self.host}, since {self.since}")


class LakeBusy(TasklakeError):
    def __init__(self, holder: Holder | None) -> None:
        super().__init__(
            f"Another writer has locked the lake ({holder or 'just starting'}). Try again when it has finished; "
            "a dead writer's lock clears itself."
        )


class Lock(Protocol):
    def acquire(self) -> None:
        """Take the lock, or raise `LakeBusy`."""

    def verify(self) -> None:
        """Raise if the lock has been lost."""

    def release(self) -> None: ...


class Overtaken(TasklakeError):
    def __init__(self, url: str) -> None:
        super().__init__(
            f"Another writer changed the lake at {url} while this one was working. Nothing more was committed; "
            "run the command again."
        )


class Storage(ABC):
    url: str
    # The least time between two writes of one file. A write that comes sooner waits for it.
    write_interval_seconds: float = 0

    @abstractmethod
    def locate(self, path: str) -> str:
        """The name by which DuckDB reads the file."""

    @abstractmethod
    def read(self, path: str) -> bytes | None: ...

    @abstractmethod
    def checksum(self, path: str) -> int | None:
        """The CRC-32 of the file itself, never of a cached copy, or None if it is missing."""

    @abstractmethod
    def write(self, path: str, data: bytes, *, durable: bool = True) -> None:
        """Replace the file in one step."""

    @abstractmethod
    def try_writing(self) -> None:
        """Raise if a writer could not write here. It leaves nothing behind, not even the lake's folder."""

    @abstractmethod
    def generation(self, path: str) -> int | None:
        """A number that changes whenever the file is replaced, or None if it is missing."""

    @abstractmethod
    def swap(self, path: str, data: bytes, generation: int | None) -> int:
        """Replace the file if it is still of that generation, and return the new one. Otherwise raise `Overtaken`."""

    @abstractmethod
    def take(self, source: Path, path: str) -> None:
        """Move a finished file from the scratch folder into the lake."""

    @abstractmethod
    def link(self, source: str, path: str) -> None:
        """Replace `path`, in one step, by the content of `source`."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """Every file below the folder, with its size."""

    @abstractmethod
    def remove(self, paths: Iterable[str]) -> None: ...

    @abstractmethod
    def prune_cache(self, kept: Iterable[str]) -> None:
        """Remove this machine's copies of all the lake's files but these."""

    @abstractmethod
    def scratch_folder(self) -> Path:
        """A folder on this machine for the writer's unfinished files."""

    @abstractmethod
    def lock(self) -> Lock: ...

    @abstractmethod
    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Let the connection read this storage."""

    @abstractmethod
    def close(self) -> None:
        """Clear the scratch folder, and folders that are left empty."""


def crc32_of(stream: BinaryIO) -> int:
    checksum = 0
    while block := stream.read(2**22):
        checksum = zlib.crc32(block, checksum)
    return checksum


class ProcessLock:
    """A lock of the operating system, which ends with the process however that ends."""

    def __init__(self, folder: Path) -> None:
        import filelock  # Slow to import, and readers have no use for it.

        self._lock = filelock.FileLock(folder / "writer.lock", blocking=False, thread_local=False)
        self._note = folder / "writer.json"

    def acquire(self) -> None:
        try:
            self._lock.acquire()
        except TimeoutError:
            raise LakeBusy(self._holder()) from None
        self._note.write_bytes(msgspec.json.encode(Holder.this_process()))

    def verify(self) -> None:
        """It can't be lost while the process lives."""

    def release(self) -> None:
        self._note.unlink(missing_ok=True)
        self._lock.release()

    def _holder(self) -> Holder | None:
        try:
            return msgspec.json.decode(self._note.read_bytes(), type=Holder)
        except (OSError, msgspec.DecodeError):
            return None
