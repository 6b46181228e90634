"""An output whose path holds {label:KEY}: a file for each value, named so that it stays in its folder."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import msgspec

from tasklake.delivery.outputs.declared import LABEL, Output
from tasklake.errors import TasklakeError, UsageError
from tasklake.reports.options import Options
from tasklake.reports.reader import open_reader
from tasklake.storage.base import Storage

MOST_VALUES = 500
LONGEST_NAME = 50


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
    return replace(options, labels=(*others, label), budget_label=label)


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
