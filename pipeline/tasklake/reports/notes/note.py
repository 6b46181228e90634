"""One thing to say about a figure, and the choice of which things are printed."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from tasklake.reports.catalog import REPORTS
from tasklake.text import counted

Amount = int | float | Decimal | None
# The share of a thing that may move the figure by any amount.
UNKNOWN = math.inf
LEAST_WARNED_SHARE = 0.01
MOST_LINES = 5
MORE = "Add --explain for how these figures were made."
# What Python has for a command or its flag. Any other, such as `tasklake close`, is left as it is.
_COMMANDS = {
    r"^`tasklake export --events`": "An export with the setting `events = true`",
    r"`tasklake export --events`": "the setting `events = true`",
    r"`--event-requests (\d+)`": r"`event_requests = \1`",
    r"`tasklake report (\S+) --month (\S+)`": r'`lake.report("\1", month="\2")`',
}
# A command in backticks, or a flag with its value: a dimension, a zone, a word in capitals or a number.
_FLAG = re.compile(
    r"`[^`]*`|--(?P<name>[a-z][a-z-]*)"
    r"(?: (?P<value>(?<=--by )[\w:]+|(?<=--tz )[\w/+-]+|[A-Z\[][A-Z\[\]=]+|\d([\d.-]*\d)?%?))?"
)


@dataclass(frozen=True)
class Note:
    """`text` is a fact that any reader can follow, so it names no flag. `advice` says what to type.

    `share` is how far the thing may move the figure. It is 0 where the reader can do nothing about it.
    """

    text: str
    share: float = 0
    advice: str = ""

    @property
    def is_warning(self) -> bool:
        return self.share >= LEAST_WARNED_SHARE

    def __str__(self) -> str:
        return f"{self.text} {self.advice}".rstrip()

    def in_python(self) -> str:
        """With the keywords of `Lake.report` in place of flags."""
        advice = self.advice
        for command, words in _COMMANDS.items():
            advice = re.sub(command, words, advice)
        return f"{self.text} {_FLAG.sub(_as_keyword, advice)}".rstrip()


class Total(Note):
    """The answer with its dates, which is always printed, and first. Several share one line."""


class Aside(Note):
    """It is about the reader's own folder, and so goes into no file."""


def share_of(part: Amount, whole: Amount) -> float:
    """A part that is not known, or is a part of nothing, has an unknown share."""
    if part == 0:
        return 0
    return abs(float(part) / float(whole)) if part is not None and whole else UNKNOWN


def in_order(notes: Iterable[Note]) -> list[Note]:
    """The totals, then the warnings from the largest down, then the rest as they came. Each is there once."""
    ranked = sorted(notes, key=lambda note: (not isinstance(note, Total), -note.share if note.is_warning else 0))
    firsts: dict[str, Note] = {}
    for note in ranked:
        firsts.setdefault(note.text, note)
    return list(firsts.values())


def leading(notes: Iterable[Note]) -> list[Note]:
    """The totals as one, and every warning: for a log or a page, where the reader can't ask for more."""
    notes = in_order(notes)
    total = " ".join(str(note) for note in notes if isinstance(note, Total))
    return [Total(total)] * bool(total) + [note for note in notes if note.is_warning and not isinstance(note, Total)]


def lines_of(notes: Iterable[Note], is_explaining: bool = False, room: int = MOST_LINES) -> list[str]:
    """What a command prints after its rows."""
    notes = in_order(notes)
    lines = [str(note) for note in leading(notes)]
    rest = [str(note) for note in notes if not note.is_warning and not isinstance(note, Total)]
    if is_explaining:
        return lines + rest
    if len(lines) > room:
        return [*lines[: room - 1], f"Add --explain for {counted(len(lines) - room + 1, 'more warning')}."]
    return (lines + [MORE] * bool(rest))[:room]


def percent_of(share: float) -> str:
    """Never 100% or 0% of what is not all or nothing."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or share == 1 else "over 99%" if share > 0.99 else "under 1%"


def _as_keyword(match: re.Match[str]) -> str:
    if not match["name"]:
        return match[0]
    name, value = match["name"].replace("-", "_"), match["value"] or ""
    if any(name in report.flags and not report.flags[name].flag for report in REPORTS.values()):
        return f"{name}=True {value}".rstrip()
    is_text = not re.fullmatch(r"[A-Z\[\]=]*|[\d.]+", value)
    return f'{name}="{value}"' if is_text else f"{name}={value}"
