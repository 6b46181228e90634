"""What a statement, its charges and its FOCUS file need before their SQL runs."""

from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from tasklake.dates import month_after, parse_moment, parse_zone
from tasklake.errors import TasklakeError, UsageError
from tasklake.graph.runner import Row, records_of
from tasklake.reports.notes.closing import on_lost_months
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader
from tasklake.settings import load_settings

FROZEN_DIMENSIONS = ("task", "root", "agent", "model", "project", "location", "status", "period", "payer")
QUARTER_SECONDS = 900


def prepare_statement(reader: Reader) -> None:
    """Months and periods are cut in the lake's zone, whatever --tz says, so that none is counted twice."""
    _refuse_misleading(reader.options)
    turn_to(reader, reader.options.month, parse_zone(reader.terms.zone))
    _refuse_cut_quarters(reader)


def prepare_charges(reader: Reader) -> None:
    """The dates become the whole months that they touch."""
    options, zone = reader.options, parse_zone(reader.terms.zone)
    since = options.since and _month_start(options.since.astimezone(options.zone).date(), zone)
    until = options.until and options.until.astimezone(options.zone)
    if until:
        is_at_start = until == _month_start(until.date(), options.zone)
        until = _month_start(until.date(), zone) if is_at_start else _month_end(until.date(), zone)
    reader.options = replace(options, since=since, until=until)
    reader.runner.bind(is_charging=True)
    prepare_statement(reader)


def prepare_focus(reader: Reader) -> None:
    if reader.options.by:
        raise UsageError(
            "focus takes no --by, as its columns are fixed and every label is in Tags. Use it with statement."
        )
    reader.runner.bind(billing_account=(load_settings().billing_account or "").strip() or None)
    prepare_statement(reader)


def turn_to(reader: Reader, month: date | None, zone: ZoneInfo) -> None:
    """Let the reader's dates be this month in this zone. With no month, they stay."""
    options = replace(reader.options, zone=zone, month=month)
    if month:
        options = replace(options, since=_month_start(month, zone), until=_month_end(month, zone))
    reader.options = options
    reader.database.connection.execute("set global TimeZone = ?", [zone.key])
    reader.runner.bind(tz=zone.key, month=month, since=options.since, until=options.until)
    for message in on_lost_months(reader):
        raise LostMonthError(message)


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
            raise UsageError(
                f"A closed month does not record a task's {dimension}. Use --by {dimension} with `report cost`."
            )


def _refuse_cut_quarters(reader: Reader) -> None:
    ends = (reader.options.since, reader.options.until)
    for moment in (each for each in ends if each and each.timestamp() % QUARTER_SECONDS):
        if any(close["started_at"] < moment < close["ended_at"] for close in reader.records("standing_closes")):
            raise UsageError(
                "A closed month is recorded in steps of 15 minutes. "
                "Give --since and --until at :00, :15, :30 or :45, or use `report cost`."
            )
