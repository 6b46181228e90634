"""Running a report and writing it out, for `tasklake report` and for each scheduled output."""

from rich.console import Console

from tasklake.delivery.extras import extras_of
from tasklake.graph.own import OwnFile
from tasklake.render.destination import Destination
from tasklake.render.screens import print_query
from tasklake.reports.catalog import Report
from tasklake.reports.notes import notes_of
from tasklake.reports.notes.note import Aside, Note, leading
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_report
from tasklake.storage.base import Storage
from tasklake.text import printable


def deliver_report(
    storage: Storage, report: Report, options: Options, target: Destination, is_explaining: bool = False
) -> list[Note]:
    """Returns the report's notes. A workbook holds all of them, and a file of text the total and the warnings."""
    extras = extras_of(report)
    with open_report(storage, report, options) as reader:
        asked = reader.options
        extras.prepare(reader)
        notes = notes_of(reader, report, is_explaining or target.format == "xlsx")
        kept = [note for note in notes if not isinstance(note, Aside)]
        # A report that chooses dates by itself names them in a note of its own.
        filters = asked.describe(with_dates=not report.declared.has_default_dates)
        target.send(
            reader,
            lambda: reader.report(report, options.limit),
            lambda console: _draw(console, reader, report, leading(kept) if target.output else []),
            [f"{report.name}: {filters}.", *(note.text for note in kept)],
            extras.workbook,
        )
        return [*notes, *extras.finish(reader)]


def _draw(console: Console, reader: Reader, report: Report, notes: list[Note]) -> None:
    if isinstance(report.model, OwnFile):  # Its columns' names say nothing sure about their units.
        print_query(console, reader.report(report), reader.options.limit)
    else:
        extras_of(report).screen(console, reader, report, reader.options.limit)
    for note in notes:
        console.print(printable(note.text), soft_wrap=True)
