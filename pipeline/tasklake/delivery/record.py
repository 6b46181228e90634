"""What the lake remembers of an output's files, so that the next run knows which of them are out of date."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from tasklake.delivery.file_names import digest, names_of
from tasklake.errors import TasklakeError
from tasklake.storage.base import Storage

T = TypeVar("T")


class Entry(msgspec.Struct, frozen=True, array_like=True):
    stamp: str = ""
    # Of its figures. It is empty for a file that has never been written.
    digest: str = ""
    # That of the file as it was written, which tells if anything else has replaced it.
    generation: int | None = None

    @property
    def in_doubt(self) -> "Entry":
        return Entry(digest=self.digest and "?")


# By month, which is empty where the path has none, and then by the label's value.
Entries = dict[str, dict[str, Entry]]


class Record:
    def __init__(self, lake: Storage, path: str) -> None:
        """`path` is the output's, with its placeholders."""
        whole_path = path if "://" in path else str(Path(path).absolute())
        self._lake, self._stem = lake, f"reports/outputs/{digest(whole_path)}"
        self.entries = self._read(f"{self._stem}-files.json", Entries) or {}

    def names(self, values: set[str], key: str) -> dict[str, str]:
        """For these values and all earlier ones. A name never passes to another value."""
        known = self._read(f"{self._stem}.json", dict[str, str]) or {}
        if (names := names_of(values, key, known)) != known:
            self._write(f"{self._stem}.json", names)
        return names

    def save(self, changes: Entries) -> None:
        stored = self._read(f"{self._stem}-files.json", Entries) or {}
        entries = {month: stored.get(month, {}) | changes.get(month, {}) for month in stored | changes}
        if stored != self.entries:  # Another run is at work, and either may have written a file last.
            entries = {month: {value: each.in_doubt for value, each in of.items()} for month, of in entries.items()}
        if entries != stored and self._write(f"{self._stem}-files.json", entries):
            self.entries = entries

    def _read(self, path: str, kind: type[T]) -> T | None:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self._lake.read(path) or b"{}", type=kind)
        return None

    def _write(self, path: str, content: object) -> bool:
        with suppress(OSError, TasklakeError):  # A lake that is read-only still gives its outputs.
            self._lake.write(path, msgspec.json.encode(content))
            return True
        return False
