"""Dates, names and amounts as the page writes them."""

from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby

from tasklake.dates import MONTHS, month_in_words
from tasklake.graph.runner import Row
from tasklake.render.cells import duration, signed_dollars
from tasklake.reports.options import Options
from tasklake.text import counted, printable

LONGEST_TEXT = 200
SPOKEN = {
    "REQUIRES_ACTION": "waiting for input", "waiting": "waiting for input", "budget_forecast": "forecast",
    "task_budget": "task limit",
    "failed": "tasks that failed or were cancelled", "retry_loop": "retrying a tool that kept failing",
    "cache": "prompts that missed the cache", "long_prompt": "the higher rate for long prompts",
    "region": "the premium for a region",
}  # fmt: skip
LENGTHS = {"hour": timedelta(hours=1), "day": timedelta(1), "week": timedelta(7), "month": timedelta(31)}


def short(text: str, most: int = LONGEST_TEXT) -> str:
    return printable(text if len(text) <= most else f"{text[:most]}…")


def spoken(code: str | None) -> str:
    """A status, the rule of an alert, or a kind of saving."""
    return SPOKEN.get(code or "") or short(code or "never listed", 60).lower().replace("_", " ")


def subject(options: Options) -> str:
    """Whose tasks the page is about, or nothing if it is about all."""
    values: dict[str, list[str]] = {}
    for key, _, value in (label.partition("=") for label in options.labels):
        values.setdefault(key, []).append(f"{key} {value}" if value else f"tasks with no {key}")
    parts = [" or ".join(each) for each in values.values()]
    parts += [f"agent {options.agent}"] if options.agent else []
    parts += [f"task {options.root.rpartition('/')[2]} with its subtasks"] if options.root else []
    text = short(", ".join(parts))
    return text[:1].upper() + text[1:]


def age(seconds: float) -> str:
    return counted(int(seconds // 86400), "day") if seconds >= 2 * 86400 else duration(seconds)


def day(moment: date) -> str:
    return f"{moment.day} {month_in_words(moment)}"


def minute(moment: datetime) -> str:
    return f"{day(moment)}, {moment:%H:%M}"


def span(start: datetime, end: datetime) -> str:
    """From a moment to just before another. Whole days are named by the first and the last that count."""
    if start.time() != time() or end.time() != time():
        return f"{minute(start)} to {minute(end)}"
    last = end.date() - timedelta(days=1)
    if start.day == end.day == 1 and month_in_words(start) == month_in_words(last):
        return month_in_words(start)
    if start.date() == last:
        return day(start)
    return f"{start.day if month_in_words(start) == month_in_words(last) else day(start)} to {day(last)}"


def dates(options: Options, lake: Row) -> str:
    """The page's dates. An end that was not given is the lake's own."""
    since, until = (moment and moment.astimezone(options.zone) for moment in (options.since, options.until))
    if since and until:
        return span(since, until)
    if since:
        return f"From {_bound(since)}"
    start = f" from {day(lake['first_at'])}" if lake["first_at"] and not (until and until <= lake["first_at"]) else ""
    return f"All time{start}" + (f", before {_bound(until)}" if until else "")


def month_states(months: list[Row]) -> list[tuple[bool, str]]:
    """For each stretch of months, whether they are closed, and that in words."""
    states = []
    for is_closed, stretch in groupby(months, key=lambda month: bool(month["closed_at"])):
        first, *later = (month_in_words(month["first_day"]) for month in stretch)
        names = f"{first} {'to' if later[1:] else 'and'} {later[-1]} are" if later else f"{first} is"
        states.append((is_closed, f"{names} {'closed' if is_closed else 'still open'}"))
    return states


def _bound(moment: datetime) -> str:
    return day(moment) if moment.time() == time() else minute(moment)


def period_name(period: date, grain: str) -> str:
    """No two periods have the same. The zone tells apart the hour that comes twice."""
    if isinstance(period, datetime):
        return f"{minute(period)} {period:%Z}"
    return {"month": month_in_words(period), "week": f"Week of {day(period)}"}.get(grain, day(period))


def period_labels(period: date, options: Options, exported_at: datetime | None) -> tuple[str, str]:
    """Its name, and what fits under its bar. Both say so if the dates, or the last export, leave only a part of it."""
    grain, zone = options.grain, options.zone
    start = period if isinstance(period, datetime) else datetime.combine(period, time(), zone)
    # An hour is elapsed time, and the others go by the calendar.
    end = start.astimezone(UTC if grain == "hour" else zone) + LENGTHS[grain]
    end = end.replace(day=1) if grain == "month" else end
    known_until = exported_at and datetime.combine(exported_at.date() + timedelta(1), time(), zone)
    first = max(start, options.since or start).astimezone(zone)
    last = min(end, options.until or end, known_until or end).astimezone(zone)
    if (first.timestamp(), last.timestamp()) == (start.timestamp(), end.timestamp()) or first >= last:
        return period_name(period, grain), _tick(start, grain)
    return f"{span(first, last)} (part {grain})", f"{_tick(first, grain)}<br>part {grain}"


def _tick(start: datetime, grain: str) -> str:
    name = MONTHS[start.month - 1].title()
    if grain == "month":
        return f"{name}<br>{start.year}"
    return f"{start:%H:%M}<br>{start.day} {name[:3]}" if grain == "hour" else f"{start.day} {name[:3]}"


def change(row: Row) -> str:
    return "unknown" if row["change_usd"] is None else signed_dollars(row["change_usd"])
