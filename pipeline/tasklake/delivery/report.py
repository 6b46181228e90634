"""Running a report and writing it out, for `tasklake report`, for `Lake.report` and for each scheduled output."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from rich.console import Console

from tasklake.errors import UsageError
from tasklake.finance import statements
from tasklake.graph.own import OwnFile
from tasklake.render.destination import Destination, Workbook
from tasklake.render.screens import (
    Screen,
    print_changes,
    print_jobs,
    print_query,
    print_report,
    print_savings,
    print_spend,
    print_statuses,
)
from tasklake.reports.catalog import Report
from tasklake.reports.notes.closing import cautions_of
from tasklake.reports.notes.note import Note, leading
from tasklake.reports.notes.subjects import notes_of
from tasklake.reports.options import Options
from tasklake.reports.own_reports import blamed_on, define_own, refuse_ignored_filters
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.storage.base import Storage
from tasklake.text import printable


@dataclass(frozen=True)
class Extras:
    """What a report does beside its SQL."""

    # Gives the reader that the report needs, or refuses options with which it can't be right.
    prepare: Callable[[Reader], Reader] = lambda reader: reader
    screen: Screen = print_report
    workbook: Workbook | None = None
    # It runs once the rows have been delivered, and gives more notes.
    finish: Callable[[Reader], Iterable[Note]] = lambda reader: ()


def extras_of(report: Report) -> Extras:
    if report.name == "statement":
        from tasklake.finance.workbook import write_workbook  # These are slow to import.

        return Extras(statements.prepare_statement, statements.print_statement, write_workbook)
    if report.name == "reconcile":
        from tasklake.finance.bill.price_writer import write_prices
        from tasklake.finance.bill.report import print_comparison, read_bill

        return Extras(read_bill, print_comparison, finish=write_prices)
    if isinstance(report.model, OwnFile) and "charges" in report.reach:
        return Extras(statements.prepare_charges)  # A part of a month has no charge, in a user's own report either.
    return {
        "cost": Extras(_with_known_model),
        # No more trees than that can give those rows.
        "spend-per-subtask": Extras(lambda reader: reader.with_values(tree_limit=reader.options.limit), print_spend),
        "status-over-time": Extras(screen=print_statuses),
        "savings": Extras(screen=print_savings),
        "jobs": Extras(screen=print_jobs),
        "cost-changes": Extras(screen=print_changes),
        "charges": Extras(statements.prepare_charges, statements.print_charges),
        "focus": Extras(statements.prepare_focus, statements.print_focus),
    }.get(report.name, Extras())


@contextmanager
def open_report(storage: Storage, report: Report, options: Options) -> Iterator[Reader]:
    """The report's reader. A query of the user's own that fails is named."""
    own = report.model if isinstance(report.model, OwnFile) else None
    with open_reader(storage, options) as lake, blamed_on(own, storage) if own else nullcontext():
        refuse_ignored_filters(report, lake.options)
        reader = extras_of(report).prepare(lake)
        if own:
            define_own(reader.runner, storage, own, options.params)
        yield reader


@rereading
def deliver_report(
    storage: Storage, report: Report, options: Options, target: Destination, is_explaining: bool = False
) -> list[Note]:
    with open_report(storage, report, options) as reader:
        return send_report(reader, report, target, notes_for(reader, report, target, is_explaining))


def notes_for(reader: Reader, report: Report, target: Destination, is_explaining: bool = False) -> list[Note]:
    """A workbook holds all of them, and a file of text the total and the warnings."""
    return notes_of(reader, report, is_explaining or target.format == "xlsx")


def send_report(reader: Reader, report: Report, target: Destination, notes: list[Note]) -> list[Note]:
    """Returns the notes, with any that the report adds once it is delivered."""
    extras = extras_of(report)
    kept = [note for note in notes if note.kind != "aside"]
    # A report that chooses dates by itself names them in a note of its own.
    filters = reader.options.describe(with_dates=not report.declared.has_default_dates)
    target.send(
        reader,
        lambda: reader.report(report, reader.options.limit),
        lambda console: _draw(console, reader, report, leading(kept) if target.output else []),
        [f"{report.name}: {filters}.", *(note.text for note in kept)],
        extras.workbook,
        cautions_of(reader) if target.is_read_by_people else (),
    )
    return [*notes, *extras.finish(reader)]


def _draw(console: Console, reader: Reader, report: Report, notes: list[Note]) -> None:
    if isinstance(report.model, OwnFile):  # Its columns' names say nothing sure about their units.
        print_query(console, reader.report(report), reader.options.limit)
    else:
        extras_of(report).screen(console, reader.with_values(is_for_screen=True), report, reader.options.limit)
    for note in notes:
        console.print(printable(note.text), soft_wrap=True)


def _with_known_model(reader: Reader) -> Reader:
    if (given := reader.options.own.get("as_model")) is None or reader.row("what_if_total")["priced_as"]:
        return reader
    known = {row["model"] for row in reader.records("prices")}
    near = difflib.get_close_matches(str(given).rpartition("/")[2].lower(), sorted(known), n=1)
    hint = f"Did you mean {near[0]}?" if near else "`tasklake sql 'from prices'` lists the models."
    raise UsageError(f"--as-model is {given!r}, which has no known rate. {hint} Add others with --prices FILE.")
