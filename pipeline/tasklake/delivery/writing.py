"""Writing the scheduled outputs, as one file or as one for each value of a label. One that fails harms no other."""

import hashlib
import logging
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from tasklake.delivery.outputs import LABEL, Output, check_place
from tasklake.delivery.report import deliver_report
from tasklake.errors import TasklakeError, UsageError, is_interruption
from tasklake.render.destination import Place, refuse_input
from tasklake.reports.notes.note import leading
from tasklake.reports.options import Options, ReaderSettings, parse_options
from tasklake.reports.reader import open_reader, rereading
from tasklake.storage import open_storage
from tasklake.storage.base import Storage
from tasklake.text import printable

log = logging.getLogger(__name__)

MOST_VALUES = 500
LONGEST_NAME = 50


def write_outputs(outputs: list[Output], lake: str, reading: ReaderSettings, dashboard: str | None) -> list[str]:
    """Returns an error for each file that failed, which is left as it was. Notes are logged."""
    errors: list[str] = []
    with open_reader(open_storage(lake), parse_options(reading)) as reader:
        # The zone decides which month is the last, and so a file's name.
        outputs = [replace(each, options=each.options.in_lake_zone(reader.options.zone)) for each in outputs]
    taken = {_identity(each.target.output) for each in outputs} | {_identity(Path(dashboard or ""))}
    for output in outputs:
        with _failure_noted(output, errors):
            if not output.label_key:
                _write(output, lake)
                continue
            for one in one_for_each_value(output, output.label_key, open_storage(lake)):
                with _failure_noted(one, errors):
                    # A value is other people's text, and may spell the name of any file in its folder.
                    check_place(one, lake)
                    refuse_input(one.target.output, reading, *(each.options for each in outputs))
                    if (place := _identity(one.target.output)) in taken:
                        raise UsageError("Another output has that path. Give each a folder of its own.")
                    taken.add(place)
                    _write(one, lake)
    return errors


@contextmanager
def _failure_noted(output: Output, errors: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whatever a format or a bucket raises, the other outputs are still written.
        if is_interruption(error):
            raise
        errors.append(f"The output {output.target.output} ({output.report.name}) was not written: {error}")


def _identity(place: Place | None) -> str:
    return str(place.resolve() if isinstance(place, Path) else place).casefold()


def _write(output: Output, lake: str) -> None:
    target = output.target
    if isinstance(target.output, Path):
        target.output.parent.mkdir(parents=True, exist_ok=True)
    notes = deliver_report(open_storage(lake), output.report, output.options, target)
    for note in leading(note for note in notes if note.kind != "aside"):
        log.info("%s: %s", target.output, printable(note.text))  # No warning, as each hour's run would repeat it.


def one_for_each_value(output: Output, key: str, lake: Storage) -> Iterator[Output]:
    """The lake remembers each value's file. So a file never passes to another value, and one whose value has gone is
    written again with no rows, where its old ones would count twice.
    """
    record = f"reports/outputs/{_digest(str(output.target.output), 16)}.json"
    known: dict[str, str] = {}
    with suppress(msgspec.DecodeError):
        known = msgspec.json.decode(lake.read(record) or b"{}", type=dict[str, str])
    values = _values(output, key, lake)
    if len(values) > MOST_VALUES:
        raise UsageError(
            f"The label {key} has {len(values):,} values, which passes the limit of {MOST_VALUES} files. Add a filter, "
            f'or write one file with by = "label:{key}".'
        )
    names = names_of(values, key, known)
    if names != known:
        with suppress(OSError, TasklakeError):  # A lake that is read-only still gives its outputs.
            lake.write(record, msgspec.json.encode(names))
    for value, name in names.items():
        one = replace(output, path=name.join(LABEL.split(output.path)[::2]), format=output.target.format)
        if _is_wanted(output.options, key, value):
            yield replace(one, options=_only(output.options, key, value))


def names_of(values: Iterable[str], key: str, known: dict[str, str]) -> dict[str, str]:
    """What stands for each value in a path. No two are the same, even on a disk that ignores letter case."""
    names = dict(known)
    taken = set(map(_folded, names.values()))
    for value in sorted(set(values) - names.keys(), key=lambda value: (value != value.lower(), value)):
        name = _escaped(value) if value else f"(no {_escaped(key)})"
        if len(name) > LONGEST_NAME or _folded(name) in taken:
            name = f"{name[:LONGEST_NAME]}~{_digest(value, 8)}"
        names[value] = name
        taken.add(_folded(name))
    return names


@rereading
def _values(output: Output, key: str, lake: Storage) -> list[str]:
    with open_reader(lake, output.options) as reader:
        rows = reader.records("label_values", label_key=key, with_closed="closed_labels" in output.report.reach)
    return [row["value"] for row in rows]


def _is_wanted(options: Options, key: str, value: str) -> bool:
    """Where the output's own filter names values of the key, only those get a file."""
    named = [label for label in options.labels if label.startswith(f"{key}=")]
    return not named or f"{key}={value}" in named


def _only(options: Options, key: str, value: str) -> Options:
    """A budget that covers other values too would show their spend, and so is left out."""
    label, others = f"{key}={value}", (each for each in options.labels if not each.startswith(f"{key}="))
    return replace(options, labels=(*others, label), team_label=label)


def _escaped(text: str) -> str:
    """As in a URL. A dot or a space is safe only between other characters."""
    return "".join(
        each
        if each.isalnum() or each in "-_" or (each in ". " and 0 < place < len(text) - 1)
        else "".join(f"%{byte:02X}" for byte in each.encode())
        for place, each in enumerate(text)
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
