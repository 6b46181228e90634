"""One file of an output, worked out far enough to tell whether it differs from the one that is there."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tasklake.delivery.file_names import digest
from tasklake.delivery.outputs import Output
from tasklake.delivery.report import notes_for, open_report, send_report
from tasklake.render.destination import written
from tasklake.reports.catalog import Report
from tasklake.reports.notes.closing import cautions_of
from tasklake.reports.notes.note import Note
from tasklake.reports.notes.subjects import notes_of, on_what_if
from tasklake.reports.reader import Reader
from tasklake.storage.base import Storage

if TYPE_CHECKING:
    from tasklake.finance.workbook import Book, Books

log = logging.getLogger(__name__)


class Draft(NamedTuple):
    # Of its figures, and of whatever qualifies them.
    digest: str
    has_data: bool
    # Returns its notes.
    save: Callable[[], list[Note]]


class Drafter:
    def __init__(self, output: Output, lake: Storage) -> None:
        self._output, self._lake = output, lake
        self._books: dict[date | None, Books | None] = {}
        self._last_written: Output | None = None

    @contextmanager
    def draft(self, one: Output, value: str, as_of: date | None) -> Iterator[Draft]:
        """`as_of` is how far the exports have reached, while the file's month runs."""
        if not one.report:
            yield self._page(one, as_of)
        elif books := self._books_of_payers(one):
            yield self._workbook(one, books.book(value), list)
        else:
            with open_report(self._lake, one.report, one.options) as reader:
                yield self._report(reader, one, one.report, is_running=as_of is not None)

    def save(self, one: Output, draft: Draft) -> list[Note]:
        """Returns the notes, unless the file is one of many."""
        if isinstance(one.place, Path):
            one.place.parent.mkdir(parents=True, exist_ok=True)
        notes, self._last_written = draft.save(), one
        return [] if self._output.label_key else notes

    @property
    def has_written(self) -> bool:
        return self._last_written is not None

    def shared_notes(self) -> list[Note]:
        """The warnings of all values together, for the latest month that was written."""
        output = self._output
        if not (self._last_written and output.label_key and output.report):
            return []
        with open_report(
            self._lake, output.report, output.in_month(self._last_written.options.month).options
        ) as reader:
            return [note for note in notes_of(reader, output.report, is_explaining=False) if note.is_warning]

    def _page(self, one: Output, as_of: date | None) -> Draft:
        from tasklake.delivery.dashboard import read_page  # Slow to import.

        def save() -> list[Note]:
            page.save(one.place, self._lake)
            log.info("Wrote %s.", one.place)
            return []

        page, is_one_of_many = read_page(self._lake, one.options), self._output.label_key or one.options.month
        figures = f"{page.figures}{as_of}" if is_one_of_many else page.html
        return Draft(digest(figures), page.has_data or not one.options.month, save)

    def _books_of_payers(self, one: Output) -> "Books | None":
        if not (one.report and one.is_workbook and (key := self._output.label_key)):
            return None
        from tasklake.finance.workbook import Books, is_payer  # Slow to import.

        if (month := one.options.month) not in self._books:
            with open_report(self._lake, one.report, self._output.in_month(month).options) as reader:
                self._books = {month: Books(reader, key) if is_payer(reader, key) else None}
        return self._books[month]

    def _workbook(self, one: Output, book: "Book", notes_of_it: Callable[[], list[Note]]) -> Draft:
        def save() -> list[Note]:
            notes = notes_of_it()
            with written(one.place, self._lake) as path:
                book.save(path, [note.text for note in notes if note.kind != "aside"])
            log.info("Wrote %s.", one.place)
            return [note for note in notes if note.is_warning]

        return Draft(digest(repr(book.tables)), book.has_data, save)

    def _report(self, reader: Reader, one: Output, report: Report, is_running: bool) -> Draft:
        if one.is_workbook:
            from tasklake.finance.workbook import Books

            return self._workbook(one, Books(reader).book(), partial(notes_of, reader, report))
        rows = reader.report(report, one.options.limit)
        ((count, total),) = rows.set_alias("tasklake_row").aggregate("count(*), sum(hash(tasklake_row))").fetchall()
        facts: list[object] = [count, total, rows.columns, rows.types, one.target.format]
        notes = cache(partial(notes_for, reader, report, one.target))
        if one.target.is_read_by_people:
            warnings = [note.text for note in notes() if note.is_warning]
            facts += [reader.options.describe(), cautions_of(reader), warnings, [*on_what_if(reader)], is_running]
        is_empty = not count and one.options.month and report.declared.covers
        return Draft(digest(repr(facts)), not is_empty, lambda: send_report(reader, report, one.target, notes()))
