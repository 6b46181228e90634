"""What a statement, its charges and its FOCUS file need before their SQL runs, and their look on a terminal."""

from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from rich.console import Console

from tasklake.dates import month_after, parse_moment, parse_zone
from tasklake.errors import TasklakeError, UsageError
from tasklake.graph.runner import Row, records_of
from tasklake.pricing.cells import money
from tasklake.render.screens import MOST_ROWS, cell_of, heading, print_columns, print_leading_rows, print_rows
from tasklake.render.tables import print_table
from tasklake.reports.catalog import Report
from tasklake.reports.notes.closing import on_lost_months
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader
from tasklake.text import dollars

FROZEN_DIMENSIONS = ("task", "root", "agent", "model", "project", "location", "status", "period", "payer")
QUARTER_SECONDS = 900
AMOUNTS = {"usage_amount": "usage", "correction_amount": "corrections", "amount": "charge"}


def prepare_statement(reader: Reader) -> Reader:
    """Months and periods are cut in the lake's zone, whatever --tz says, so that none is counted twice."""
    _refuse_misleading(reader.options)
    _refuse_cut_quarters(reader := in_month(reader, reader.options.month))
    return reader


def prepare_charges(reader: Reader) -> Reader:
    """The dates become the whole months that they touch."""
    options, zone = reader.options, parse_zone(reader.snapshot.zone)
    since = options.since and _month_start(options.since.astimezone(options.zone).date(), zone)
    until = options.until and options.until.astimezone(options.zone)
    if until:
        is_at_start = until == _month_start(until.date(), options.zone)
        until = _month_start(until.date(), zone) if is_at_start else _month_end(until.date(), zone)
    return prepare_statement(reader.with_options(since=since, until=until).with_values(is_charging=True))


def prepare_focus(reader: Reader) -> Reader:
    if reader.options.by:
        raise UsageError(
            "focus takes no --by, as its columns are fixed and every label is in Tags. Use it with statement."
        )
    return prepare_statement(reader)


def in_month(reader: Reader, month: date | None) -> Reader:
    """A reader of this month in the lake's zone. With no month, the dates stay."""
    zone = parse_zone(reader.snapshot.zone)
    dates = {"since": _month_start(month, zone), "until": _month_end(month, zone)} if month else {}
    reader = reader.with_options(zone=zone, month=month, **dates)
    for note in on_lost_months(reader):
        raise LostMonthError(note.text)
    return reader


def closes_of(reader: Reader, month: str) -> list[Row]:
    """Every close of the month, the reopened ones too, in order."""
    rows = records_of(reader.runner.defined_relation("closes"))
    return sorted((row for row in rows if row["month"] == month), key=lambda row: row["run_number"])


class LostMonthError(TasklakeError):
    """The frozen lines of this month or an earlier one are gone, so no statement of it can be right."""


def _month_start(day: date, zone: ZoneInfo) -> datetime:
    return parse_moment(day.replace(day=1), zone, "--month")


def _month_end(day: date, zone: ZoneInfo) -> datetime | None:
    """None for the last month of the calendar."""
    return _month_start(month_after(day), zone) if day < date.max.replace(day=1) else None


def _refuse_misleading(options: Options) -> None:
    for dimension in options.by:
        if dimension not in FROZEN_DIMENSIONS and not dimension.startswith("label:"):
            raise UsageError(f"A closed month does not record a task's {dimension}. Give that --by to `report cost`.")


def _refuse_cut_quarters(reader: Reader) -> None:
    ends = (reader.options.since, reader.options.until)
    for moment in (each for each in ends if each and each.timestamp() % QUARTER_SECONDS):
        if any(close["started_at"] < moment < close["ended_at"] for close in reader.records("standing_closes")):
            raise UsageError(
                "A closed month is recorded in steps of 15 minutes. "
                "Give --since and --until at :00, :15, :30 or :45, or use `report cost`."
            )


def print_statement(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    def draw(console: Console, rows: list[Row]) -> str:
        # Negative unpriced tokens are those that an adjustment has priced, and leave nothing unknown.
        shown = [row | {"unpriced_tokens": max(row["unpriced_tokens"], 0)} for row in rows]
        idle = {"month", "is_closed"} if reader.options.month else set()
        ordered = [{name: row[name] for name in ("month", *row) if name not in idle} for row in shown]
        return print_columns(console, report, ordered)

    print_leading_rows(console, reader, report, limit, draw)


def print_charges(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    def draw(console: Console, rows: list[Row]) -> str:
        idle = {"currency", *(("month", "is_closed") if reader.options.month else ())}
        idle |= set() if any(row["correction_amount"] for row in rows) else {"usage_amount", "correction_amount"}
        names = [name for name in rows[0] if name not in (*idle, *report.declared.hidden)]
        cells = [[_charge_cell(name, row) for name in names] for row in rows]
        known = AMOUNTS | ({"usage_amount": "usage and share"} if reader.row("sharing")["is_asked_shared"] else {})
        headings = [known.get(name) or heading(name) for name in names]
        print_table(console, headings, cells, [name in AMOUNTS for name in names])
        return ""

    print_leading_rows(console, reader, report, limit, draw)


def _charge_cell(name: str, row: Row) -> str:
    return charged(row[name], row["currency"]) if name in AMOUNTS else cell_of(name, row)


def charged(amount: Decimal | None, currency: str) -> str:
    return "unpriced" if amount is None else money(amount, currency)


def print_focus(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    rows = records_of(reader.report(report, MOST_ROWS if limit is None else limit))
    # A terminal tells a column's unit by its name and its type, and FOCUS fixes both otherwise.
    shown = [
        row | {"BilledCost": dollars(row["BilledCost"]), "ConsumedQuantity": int(row["ConsumedQuantity"])}
        for row in rows
    ]
    print_rows(console, report, shown, cut="These are the leading rows and columns. Use --output FILE.csv for all.")
