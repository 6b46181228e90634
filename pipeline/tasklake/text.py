"""Writing counts, dollars and dates, and showing other people's text without letting it act."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import TypeVar

T = TypeVar("T")
MOST_NAMED = 6
UNKNOWN = "\N{EN DASH}"
_WIDE = Context(prec=60, rounding=ROUND_HALF_UP)

# Control characters become their Unicode pictures; C1 codes and direction overrides have none.
_WITHOUT_PICTURE = (*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_VISIBLE = {code: 0x2400 + code for code in range(0x20)} | dict.fromkeys(_WITHOUT_PICTURE, 0xFFFD)


def printable(text: str) -> str:
    """The text on one line, with nothing that a terminal would obey."""
    return text.translate(_VISIBLE)


def printable_lines(text: str) -> str:
    """As `printable`, but keeping line breaks."""
    return "\n".join(printable(line) for line in text.split("\n"))


def counted(count: int, noun: str) -> str:
    """'1 task', '1,200 tasks'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Iterable[str], most: int = MOST_NAMED) -> str:
    """The first few names, and how many more there are."""
    names = list(dict.fromkeys(names))
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def dollars(amount: Decimal | float | None) -> str:
    """Always to the cent, with no sign on an amount that rounds to nothing."""
    if amount is None:
        return UNKNOWN
    cents = _WIDE.quantize(Decimal(amount), Decimal("0.01"))
    return f"{'-' if cents < 0 else ''}${cents.copy_abs():,}"


def about_how_long(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    return (
        f"about {counted(math.ceil(seconds / 60), 'minute')}"
        if seconds < 5400
        else f"about {seconds / 3600:,.1f} hours"
    )


def minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"


def span(start: datetime, end: datetime) -> str:
    """From a moment to just before another. Whole days are named by the first and the last that count."""
    if start.time() != time() or end.time() != time():
        return f"{minute(start)} to {minute(end)}"
    first, last = start.date(), end.date() - timedelta(days=1)
    if first.day == end.day == 1 and first == last.replace(day=1):
        return f"{first:%B %Y}"
    return str(first) if first == last else f"{first} through {last}"


def by_topic(named: Mapping[str, T], topics: Mapping[str, Iterable[str]], other: str) -> dict[str, dict[str, T]]:
    """Sorts things under the topics that name them, and the rest under `other`. An empty topic is left out."""
    rest = dict(named)
    groups = {topic: {name: rest.pop(name) for name in names if name in rest} for topic, names in topics.items()}
    return {topic: group for topic, group in (groups | {other: rest}).items() if group}
