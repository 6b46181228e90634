"""Sending a result to a file, a bucket or the terminal. A failure leaves no half of one."""

import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from rich.console import Console

from tasklake.errors import UsageError
from tasklake.render.cells import Relation
from tasklake.render.files import write_file
from tasklake.render.tables import console_on
from tasklake.reports.options import Options, ReaderSettings
from tasklake.reports.reader import Reader
from tasklake.storage import open_storage
from tasklake.storage.base import Storage
from tasklake.text import printable

log = logging.getLogger(__name__)

LAKE_OWN_NAMES = (
    "log", "store", "tables", "staging", "leases", "manifest.json", "published.json", "writer.lock", "writer.json",
)  # fmt: skip
SCRATCH_PREFIX = ".tasklake-"
# A file, or the gs:// address of an object.
Place = Path | str
Workbook = Callable[[Reader, Path, Sequence[str], Sequence[str]], None]
FORMATS_BY_ENDING = {".txt": "table", **{f".{name}": name for name in ("table", "csv", "json", "parquet", "xlsx")}}


def parse_place(given: str | os.PathLike[str]) -> Place:
    text = os.fspath(given)
    if not (address := re.fullmatch(r"([A-Za-z]\w+):/+(.*)", text, re.DOTALL)):  # A Path keeps only one slash.
        return Path(text).expanduser()
    if address[1].lower() not in ("gs", "gcs") or not re.fullmatch(r"[^/]+/.*[^/]", address[2]):
        raise UsageError(f"{address[1]}://{address[2]} is not a place for a file. Give a path, or gs://BUCKET/FILE.")
    return f"gs://{address[2]}"


def written(output: Place | None, lake: Storage) -> AbstractContextManager[Path]:
    """A path to write to, which then replaces `output` or, with none, is copied to stdout."""
    return _uploaded(output, lake) if isinstance(output, str) else _saved(output, lake)


def refuse_harm(output: Place, lake_url: str) -> None:
    if isinstance(output, Path) and output.is_dir():
        raise UsageError(f"{output} is a folder. Give the name of a file.")
    path = output.resolve() if isinstance(output, Path) else Path(output)
    if any(path.is_relative_to(Path(lake_url, name)) for name in LAKE_OWN_NAMES):
        raise UsageError(f"{output} is among the lake's own files. Write it elsewhere.")


def refuse_input(output: Place | None, reading: ReaderSettings, *options: Options) -> None:
    """A result must not replace a file that the user wrote or downloaded, and that tasklake reads."""
    inputs = [*reading.own_files.items()]
    inputs += [("the price file", path) for path in (reading.terms.prices, *(each.what_if.prices for each in options))]
    inputs += [("the bill", each.own.get("bill")) for each in options]
    for name, given in inputs:
        if isinstance(output, Path) and given and _is_same_file(output, Path(given).expanduser()):
            raise UsageError(f"{output} is {name}, which would be overwritten. Write the result elsewhere.")


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)  # On some disks, names differ in case alone.
    return first.resolve() == second.resolve()


@contextmanager
def _uploaded(url: str, lake: Storage) -> Iterator[Path]:
    """An object appears only once its upload is complete."""
    refuse_harm(url, lake.url)
    folder, _, name = url.rpartition("/")
    with closing(open_storage(folder)) as bucket:
        unfinished = bucket.scratch_folder() / "result"
        yield unfinished
        bucket.take(unfinished, name)


@contextmanager
def _saved(output: Path | None, lake: Storage) -> Iterator[Path]:
    is_file = output is not None and (output.is_file() or not output.exists())
    with ExitStack() as stack:
        try:
            if output:
                refuse_harm(output, lake.url)
            beside = output.resolve().parent if output and is_file else None
            folder = stack.enter_context(_scratch_folder(beside))
        except OSError as error:
            raise UsageError(f"{output} can't be written: {error.strerror}. Check its folder.") from None
        unfinished = Path(folder, "result")
        yield unfinished
        if output and is_file:
            unfinished.replace(output.resolve())
            return
        target = stack.enter_context(output.open("wb")) if output else sys.stdout.buffer
        shutil.copyfileobj(stack.enter_context(unfinished.open("rb")), target)
        target.flush()


@contextmanager
def _scratch_folder(beside: Path | None) -> Iterator[str]:
    """It is locked for as long as its writer lives, which tells it from one that a killed run has left."""
    from filelock import FileLock  # Slow to import.

    if beside:
        clear_leftovers(beside)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=beside) as folder, FileLock(Path(folder, "lock")):
        yield folder


def clear_leftovers(folder: Path) -> None:
    """A folder that holds anything else than a writer's own files is not one of ours, whatever its name."""
    for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
        from filelock import FileLock

        with suppress(OSError):  # Among them is the timeout, if its writer lives.
            # DuckDB writes to tmp_result first.
            if {each.name for each in leftover.iterdir()} <= {"lock", "result", "tmp_result"}:
                with FileLock(leftover / "lock", blocking=False):
                    pass
                shutil.rmtree(leftover)


@dataclass(frozen=True)
class Destination:
    format: str
    output: Place | None

    @property
    def is_read_by_people(self) -> bool:
        """Whether it is a file with room for notes."""
        return self.format == "xlsx" or (self.format == "table" and self.output is not None)

    def send(
        self,
        reader: Reader,
        rows: Callable[[], Relation],
        draw: Callable[[Console], None],
        notes: Sequence[str] = (),
        workbook: Workbook | None = None,
        cautions: Sequence[str] = (),
    ) -> None:
        """`workbook` writes the xlsx form in place of the usual one. `cautions` lead a file of text or a workbook."""
        if self.format == "table" and not self.output:
            draw(console_on(sys.stdout))
            return
        refuse_input(self.output, reader.options.reading, reader.options)
        with written(self.output, reader.database.storage) as path:
            if self.format == "table":
                with path.open("w", encoding="utf-8") as stream:
                    stream.writelines(f"{printable(each)}\n" for each in cautions)
                    draw(console_on(stream))
            elif self.format == "xlsx" and workbook:
                workbook(reader, path, notes, cautions)
            else:
                write_file(reader.database.connection, rows(), self.format, path, notes, cautions)
        if self.output:
            log.info("Wrote %s.", self.output)


def destination(format: str | None, output: Path | str | None) -> Destination:
    place = None if output is None or str(output) == "-" else parse_place(output)
    chosen = format or (FORMATS_BY_ENDING.get(PurePath(place).suffix.lower()) if place else "table")
    if not chosen:
        raise UsageError(f"The name {place} does not tell its format. Add --format, or end it in .csv or .xlsx.")
    if chosen not in FORMATS_BY_ENDING.values():
        raise UsageError(f"{chosen!r} is not a format. Use table, csv, json, parquet or xlsx.")
    if chosen in ("parquet", "xlsx") and not place and sys.stdout.isatty():
        raise UsageError(f"{chosen} is not text. Give --output FILE.")
    return Destination(chosen, place)
