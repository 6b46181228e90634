"""Zones, dates and months as users type them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

from tasklake.errors import UsageError

Moment = str | date


def parse_zone(text: str) -> ZoneInfo:
    """From the tzdata package. A machine's own rules can be older than DuckDB's, which cuts the periods."""
    names = (files("tzdata") / "zones").read_text(encoding="utf-8").split()
    name = next((each for each in names if each.lower() == text.strip().lower()), None)
    if name is None:
        raise UsageError(f"{text!r} is not a known time zone. Give a name such as UTC or Europe/Berlin.")
    with (files("tzdata") / "zoneinfo" / name).open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)


def parse_moment(value: Moment, zone: ZoneInfo, setting: str) -> datetime:
    """A date means its first instant. Without a zone of its own, a time is in the given one."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str):
            value = datetime.fromisoformat(_as_iso(value.strip().upper()))
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    raise UsageError(f"{value!r} is not a date for {setting}. Use the form 2026-11-30, or 2026-11-30T14:00.")


def month_range(text: str, today: date) -> tuple[date, date]:
    """The first day of a month, and of the next."""
    this_month = today.replace(day=1)
    named = {"this": this_month, "last": (this_month - timedelta(days=1)).replace(day=1)}
    try:
        first = named.get(text.strip().lower()) or date.fromisoformat(_as_iso(f"{text.strip()}-01"))
        return first, (first + timedelta(days=31)).replace(day=1)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a month. Use the form 2026-11, or last, or this.") from None


def _as_iso(text: str) -> str:
    """A date with the year first is clear whatever its separators."""
    match = re.match(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?)|$)(?!\d)", text)
    return f"{match[1]}-{match[2]:0>2}-{match[3] or '1':0>2}{text[match.end() :]}" if match else text
