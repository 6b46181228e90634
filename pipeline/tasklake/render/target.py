"""Where a result goes. It is written in full first, so a failure leaves no half of one."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from tasklake.errors import UsageError
from tasklake.reports.options import Options
from tasklake.settings import Settings, settings_file
from tasklake.storage.base import Storage
from tasklake.storage.places import open_storage

LAKE_OWN_NAMES = (
    "log", "store", "tables", "staging", "leases", "manifest.json", "published.json", "writer.lock", "writer.json",
)  # fmt: skip
# A file, or the gs:// address of an object.
Place = Path | str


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


def refuse_input(output: Place | None, settings: Settings, *options: Options) -> None:
    """A result must not replace a file that the user wrote or downloaded, and that tasklake reads."""
    inputs = [("the settings file", settings_file()), ("the file of `notify`", settings.notify_file)]
    inputs += [("the price file", path) for path in (settings.prices, *(each.what_if.prices for each in options))]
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
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=".tasklake-", dir=beside))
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
