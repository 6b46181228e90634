"""A lake in a folder."""

import glob
import os
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb

from tasklake.errors import UsageError
from tasklake.storage.base import SCRATCH, Lock, Overtaken, ProcessLock, Storage, crc32_of


class LocalStorage(Storage):
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.url = str(self.folder)
        if self.folder.is_file():
            raise UsageError(f"{folder} is a file, and a lake is a folder. Give another --lake.")

    def locate(self, path: str) -> str:
        return glob.escape(f"{self.url}/{path}")

    def read(self, path: str) -> bytes | None:
        try:
            return (self.folder / path).read_bytes()
        except FileNotFoundError:
            return None

    def checksum(self, path: str) -> int | None:
        with suppress(FileNotFoundError), (self.folder / path).open("rb") as stream:
            return crc32_of(stream)
        return None

    def write(self, path: str, data: bytes, *, durable: bool = True) -> None:
        unfinished = self.scratch_folder() / uuid.uuid4().hex
        unfinished.write_bytes(data)
        if durable:
            self.take(unfinished, path)
        else:
            self._move(unfinished, path)

    def try_writing(self) -> None:
        nearest = next(folder for folder in (self.folder, *self.folder.parents) if folder.exists())
        inner = (self.folder / name for name in ("log", "store", "tables", "staging"))
        for folder in (nearest, *filter(Path.exists, inner)):
            try:
                with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                    file.write(b"tasklake")
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(folder)) from None

    def generation(self, path: str) -> int | None:
        return self.checksum(path)

    def swap(self, path: str, data: bytes, generation: int | None) -> int:
        # The lock of the operating system keeps other writers out between the look and the write.
        if self.generation(path) != generation:
            raise Overtaken(self.url)
        self.write(path, data)
        return zlib.crc32(data)

    def take(self, source: Path, path: str) -> None:
        _sync(source)
        _sync(self._move(source, path).parent)

    def link(self, source: str, path: str) -> None:
        unfinished = self.scratch_folder() / uuid.uuid4().hex
        try:
            unfinished.hardlink_to(self.folder / source)
        except OSError:
            shutil.copyfile(self.folder / source, unfinished)  # Some file systems have no hard links.
        self._move(unfinished, path)

    def sizes(self, folder: str) -> dict[str, int]:
        found = {}
        for parent, _, names in os.walk(self.folder / folder):
            prefix = Path(parent).relative_to(self.folder).as_posix()
            for name in names:
                with suppress(FileNotFoundError):
                    found[f"{prefix}/{name}"] = os.stat(f"{parent}/{name}").st_size  # noqa: PTH116 (a Path is slow)
        return found

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            (self.folder / path).unlink(missing_ok=True)

    def prune_cache(self, kept: Iterable[str]) -> None:
        """Nothing is cached."""

    def scratch_folder(self) -> Path:
        folder = self.folder / SCRATCH
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def lock(self) -> Lock:
        return ProcessLock(self.folder)

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        """DuckDB reads local files by itself."""

    def close(self) -> None:
        shutil.rmtree(self.folder / SCRATCH, ignore_errors=True)
        for parent, _, _ in os.walk(self.folder / "staging", topdown=False):
            with suppress(OSError):
                Path(parent).rmdir()

    def _move(self, source: Path, path: str) -> Path:
        target = self.folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        return source.replace(target)


def _sync(path: Path) -> None:
    """Without this, a power cut could keep the manifest and lose a file that it names."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
