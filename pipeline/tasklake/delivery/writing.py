"""Keeping each output's files true to the lake: writing those whose figures have changed, and no others.

An output has a file for each month that it has reached, and for each value of its label. A file is worked out only if
its stamp has changed, and written only if its figures then have. One that fails harms no other.
"""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from tasklake.delivery.drafts import Drafter
from tasklake.delivery.outputs import MONTH, Output, check_place
from tasklake.delivery.record import Entries, Entry, Record
from tasklake.delivery.stamps import Stamps
from tasklake.errors import UsageError, is_interruption
from tasklake.render.destination import Place, clear_leftovers, refuse_input
from tasklake.reports.notes.note import Note, leading
from tasklake.reports.options import ReaderSettings, parse_options
from tasklake.reports.reader import open_reader, rereading
from tasklake.storage import open_storage
from tasklake.storage.base import Storage
from tasklake.text import counted, printable

log = logging.getLogger(__name__)


class File(NamedTuple):
    output: Output
    value: str
    stamp: str
    known: Entry
    is_there: bool


def write_outputs(
    outputs: list[Output], lake: str, reading: ReaderSettings, closed_month: str | None = None
) -> list[str]:
    """Returns an error for each file that failed, which is left as it was. Notes are logged.

    An output that follows the calendar also gets its files for a `closed_month`.
    """
    errors: list[str] = []
    with open_reader(open_storage(lake), parse_options(reading)) as reader:
        # The zone decides which month is the last, and so a file's name.
        outputs = [replace(each, options=each.options.in_lake_zone(reader.options.zone)) for each in outputs]
    owners = {_identity(each.place): each for each in outputs}
    for output in outputs:
        with _failure_noted(output, errors):
            _Writing(output, open_storage(lake), outputs, owners, errors).write(closed_month)
    return errors


class _Writing:
    def __init__(
        self, output: Output, lake: Storage, outputs: list[Output], owners: dict[str, Output], errors: list[str]
    ) -> None:
        """`owners` has the output to which each path belongs."""
        self._output, self._lake, self._outputs, self._owners, self._errors = output, lake, outputs, owners, errors
        self._record = Record(lake, output.path)
        # One file for all time changes with nearly every export, so a stamp would spare it nothing.
        self._stamps = _stamps_of(output, lake) if output.label_key or output.options.month else None
        self._kept_count, self._folders = 0, set[Path]()

    def write(self, closed_month: str | None) -> None:
        months = self._months(closed_month)
        due = [file for month, is_wanted in months.items() for file in self._due_files(month, is_wanted)]
        for folder in self._folders:
            clear_leftovers(folder)
        # A run that is killed leaves these in doubt, so the next one writes them.
        done: Entries = {self._output.in_month(month).month_in_path: {} for month in months}
        for file in due:
            done[file.output.month_in_path][file.value] = file.known.in_doubt
        self._record.save(done)
        drafter, notes = Drafter(self._output, self._lake), list[Note]()
        for file in due:
            with _failure_noted(file.output, self._errors):
                done[file.output.month_in_path][file.value] = self._write(file, drafter, notes)
        self._record.save(done)
        self._tell([*notes, *drafter.shared_notes()], is_idle=not drafter.has_written)

    def _months(self, closed_month: str | None) -> dict[date | None, bool]:
        """Each with whether its files must be there. Those of earlier months may have been moved to an archive."""
        output = self._output
        if MONTH not in output.path or output.name == "reconcile":  # A bill is for one month.
            return {output.options.month: True}
        # Two outputs may have one path, as for this month and the last.
        of_others = {each.options.month for each in self._outputs if each.path == output.path and each is not output}
        wanted = [closed_month] if closed_month and output.options.follows_calendar else []
        months = {date.fromisoformat(f"{name}-01"): name in wanted for name in sorted({*self._record.entries, *wanted})}
        earlier: dict[date | None, bool] = {month: each for month, each in months.items() if month not in of_others}
        return earlier | {output.options.month: True}

    def _due_files(self, month: date | None, is_wanted: bool) -> Iterator[File]:
        output, stamps = self._output.in_month(month), self._stamps
        entries = self._record.entries.get(output.month_in_path, {})
        with_data = stamps.values(month) if stamps else {""}
        names = self._record.names(with_data, output.label_key) if output.label_key else {"": ""}
        for value, name in names.items():
            known, stamp = entries.get(value, Entry()), stamps.of(month, value) if stamps else ""
            is_settled = not is_wanted and (known.stamp == stamp or not (known.digest or value in with_data))
            if is_settled or not output.chooses(value):
                continue
            one = output.for_value(value, name)
            with _failure_noted(one, self._errors):
                generation = _generation_of(one.place)
                # A value that has gone keeps its file, which is emptied, since its old rows would count twice.
                if generation is None and (value not in with_data or (known.digest and not is_wanted)):
                    continue
                if not self._claim(one):
                    continue
                known = known if generation == known.generation else known.in_doubt
                if not stamp or stamp != known.stamp:
                    yield File(one, value, stamp, known, is_there=generation is not None)
                elif known.digest:
                    self._kept_count += 1

    def _claim(self, one: Output) -> bool:
        """A value is other people's text, and may spell the name of any file in its folder."""
        check_place(one, self._lake.url)
        refuse_input(one.place, one.options.reading, *(each.options for each in self._outputs))
        owner = self._owners.setdefault(_identity(one.place), self._output)
        if owner is not self._output and one.options.month == self._output.options.month:
            raise UsageError("Another output has that path. Give each a folder of its own.")
        self._folders |= {one.place.parent} if isinstance(one.place, Path) else set()
        return owner is self._output

    @rereading
    def _write(self, file: File, drafter: Drafter, notes: list[Note]) -> Entry:
        as_of = self._stamps.time_of(file.output.options.month) if self._stamps else None
        with drafter.draft(file.output, file.value, as_of) as draft:
            if not (draft.has_data or file.is_there):
                return Entry(file.stamp)
            if draft.digest == file.known.digest:
                self._kept_count += 1
                return Entry(file.stamp, draft.digest, file.known.generation)
            notes += drafter.save(file.output, draft)
        return Entry(file.stamp, draft.digest, _generation_of(file.output.place))

    def _tell(self, notes: list[Note], is_idle: bool) -> None:
        """None is a warning, as each hour's run would repeat it."""
        output = self._output
        name = output.path if output.label_key else output.place
        for note in leading(note for note in notes if note.kind != "aside"):
            log.info("%s: %s", name, printable(note.text))
        if self._kept_count:
            log.info("%s: %s had not changed.", output.path, counted(self._kept_count, "file"))
        elif is_idle and not self._errors:
            log.info("%s: There is no data, so no file was written.", name)


@rereading
def _stamps_of(output: Output, lake: Storage) -> Stamps:
    with open_reader(lake, output.options) as reader:
        return Stamps(reader, output)


def _generation_of(place: Place) -> int | None:
    if isinstance(place, Path):
        return open_storage(place.parent).generation(place.name) if place.is_file() else None
    folder, name = place.rsplit("/", 1)
    with closing(open_storage(folder)) as bucket:
        return bucket.generation(name)


@contextmanager
def _failure_noted(output: Output, errors: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whatever a format or a bucket raises, the other outputs are still written.
        if is_interruption(error):
            raise
        errors.append(f"The output {output.place} ({output.name}) was not written: {error}")


def _identity(place: Place) -> str:
    return str(place.resolve() if isinstance(place, Path) else place).casefold()
