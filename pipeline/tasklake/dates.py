"""Zones, dates and months as users type them."""

import difflib
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

from tasklake.errors import UsageError

Moment = str | date

# In English whatever the machine's locale, so that a script means the same everywhere.
MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
GOOGLES_ZONE = "America/Los_Angeles"
DAYS_AGO = {"today": 0, "yesterday": 1}
_LENGTH = re.compile(r"(\d{1,5}) ?(h|hours?|d|days?|w|weeks?)(?: ago)?")
_HOURS_IN = {"h": 1, "d": 24, "w": 7 * 24}


def parse_zone(text: str) -> ZoneInfo:
    """From the tzdata package. A machine's own rules can be older than DuckDB's, which cuts the periods."""
    names = {each.lower(): each for each in (files("tzdata") / "zones").read_text(encoding="utf-8").split()}
    name = names.get(text.strip().lower())
    if name is None:
        raise UsageError(f"{text!r} is not a known time zone. {_zone_hint(text)}")
    with (files("tzdata") / "zoneinfo" / name).open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)


def _zone_hint(text: str) -> str:
    """Only a city is ever guessed at, since zones with like names can be hours apart."""
    if offset := re.fullmatch(r"(?:gmt|utc)? ?([+-])(0?[1-9]|1[0-2])(?::?00)?", text.strip().lower()):
        fixed = f"Etc/GMT{'-' if offset[1] == '+' else '+'}{int(offset[2])}"
        return f"Name a city, such as Europe/Berlin, or write {fixed}, whose sign is the reverse of the usual one."
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    zones = [line.split("\t")[2] for line in table.splitlines() if not line.startswith("#")]
    cities = {zone.rpartition("/")[2].lower(): zone for zone in zones}
    city = text.strip().lower().replace(" ", "_").rpartition("/")[2]
    near = difflib.get_close_matches(city, cities, n=1, cutoff=0.9)
    return (
        f"Did you mean {cities[near[0]]}?" if near else "Give a name such as UTC, Europe/Berlin or America/Los_Angeles."
    )


def parse_moment(value: Moment, zone: ZoneInfo, setting: str, now: datetime | None = None) -> datetime:
    """A date means its first instant. Without a zone of its own, a time is in the given one."""
    with suppress(ValueError, OverflowError):
        read = _read_moment(value, (now or datetime.now(UTC)).astimezone(zone)) if isinstance(value, str) else value
        moment = read if isinstance(read, datetime) else datetime.combine(read, time())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    raise UsageError(
        f"{value!r} is not a date for {setting}. Use the form 2026-11-30, '2026-11-30 14:00 UTC', yesterday or 7d."
    )


def month_range(text: str, today: date) -> tuple[date, date]:
    """The first day of a month, and of the next."""
    this_month, word = today.replace(day=1), month_word(text)
    named = {"this": this_month, "last": month_before(today)}
    try:
        first = named.get(word) or _read_month(word)
        return first, month_after(first)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a month. Use the form 2026-11 or 'Nov 2026', or last, or this.") from None


def month_word(text: str) -> str:
    return text.strip().lower().removesuffix(" month")


def month_after(day: date) -> date:
    """The first day of the next month."""
    return (day.replace(day=1) + timedelta(days=31)).replace(day=1)


def month_before(day: date) -> date:
    """The first day of the previous month."""
    return (day.replace(day=1) - timedelta(days=1)).replace(day=1)


def month_in_words(day: date) -> str:
    return f"{MONTHS[day.month - 1].title()} {day.year}"


def month_name_in_words(name: str) -> str:
    """'2026-11' is November 2026."""
    return month_in_words(date.fromisoformat(f"{name}-01"))


def _read_moment(text: str, now: datetime) -> date:
    text = " ".join(text.lower().split())
    if text in DAYS_AGO:
        return now.date() - timedelta(days=DAYS_AGO[text])
    if length := _LENGTH.fullmatch(text):
        hours = int(length[1]) * _HOURS_IN[length[2][0]]
        return now.astimezone(UTC).replace(second=0, microsecond=0) - timedelta(hours=hours)
    if utc := re.fullmatch(r"(.*?) ?(?:utc|gmt)", text):
        moment = datetime.fromisoformat(_as_iso(utc[1]).upper())
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return datetime.fromisoformat(_as_iso(text).upper())


def _read_month(text: str) -> date:
    """The year has four digits, so either order is clear."""
    month, year = sorted(re.split(r"[-/., ]+", re.sub(r"^(\d{4})(\d\d)$", r"\1-\2", text)), key=_is_year)
    if not _is_year(year):
        raise ValueError(text)
    return date(int(year), int(month) if month.isdecimal() else _month_number(month), 1)


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal()


def _month_number(word: str) -> int:
    (number,) = (number for number, name in enumerate(MONTHS, 1) if len(word) >= 3 and name.startswith(word))
    return number


def _as_iso(text: str) -> str:
    """A date is clear whatever its separators if the year comes first, or the month has its name."""
    if match := re.match(r"(?:(\d\d?)[- .]+([a-z]+)|([a-z]+)[- .]+(\d\d?))[- .,]+(\d{4})", text):
        text = f"{match[5]}-{_month_number(match[2] or match[3])}-{match[1] or match[4]}{text[match.end() :]}"
    match = re.match(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?)|$)(?!\d)", text)
    return f"{match[1]}-{match[2]:0>2}-{match[3] or '1':0>2}{text[match.end() :]}" if match else text


def parse_duration(text: str, setting: str) -> float:
    """Seconds in '90', '45s', '30m', '2h' or '1d'."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*(s|sec|m|min|h|d|)", text.strip().lower())
    if not match or not float(match[1]):
        raise UsageError(f"{text!r} is not a length of time for {setting}. Use the form 90s, 30m, 2h or 1d.")
    return float(match[1]) * {"m": 60, "h": 3600, "d": 86400}.get(match[2][:1], 1)
