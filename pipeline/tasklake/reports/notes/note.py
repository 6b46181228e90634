"""One thing to say about a figure: making it from its template, and the choice of which things are printed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from string import Formatter
from typing import Any

from tasklake.api.names import how_to_exclude
from tasklake.reports.notes.templates import TEMPLATES, UNKNOWN
from tasklake.text import about_how_long, counted, dollars, some_of

Amount = int | float | Decimal | None
LEAST_WARNED_SHARE = 0.01
MOST_LINES = 5
MORE = "Add --explain for how these figures were made."


@dataclass(frozen=True)
class Note:
    """`Template` says what the fields are."""

    text: str
    share: float = 0
    advice: str = ""
    python_advice: str = ""
    kind: str = "note"

    @property
    def is_warning(self) -> bool:
        return self.share >= LEAST_WARNED_SHARE and self.kind != "total"

    def __str__(self) -> str:
        return f"{self.text} {self.advice}".rstrip()

    def in_python(self) -> str:
        return f"{self.text} {self.python_advice or self.advice}".rstrip()


def notes_on(subject: str, row: Mapping[str, Any] | None = None, /, **more: Any) -> Iterator[Note]:
    """From each of the subject's templates that the facts call for."""
    facts = {**(row or {}), **more}
    for when, text, share, *advice, kind in TEMPLATES[subject]:
        if not when or facts[when]:
            if isinstance(share, tuple):
                share = share_of(facts[share[0]], facts[share[1]])
            text, *advice = (_Words().vformat(each, (), facts).rstrip() for each in (text, *advice))
            yield Note(text, facts[share] if isinstance(share, str) else share, advice[0], advice[1], kind)


def share_of(part: Amount, whole: Amount) -> float:
    """A part that is not known, or is a part of nothing, has an unknown share."""
    if part == 0:
        return 0
    return abs(float(part) / float(whole)) if part is not None and whole else UNKNOWN


def known_sum(values: Iterable[Amount]) -> Any:
    """As SQL adds: None only if no value is known."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def in_order(notes: Iterable[Note]) -> list[Note]:
    """The totals, then the warnings from the largest down, then the rest as they came. Each is there once."""
    firsts: dict[str, Note] = {}
    for note in sorted(notes, key=lambda note: (note.kind != "total", -note.share if note.is_warning else 0)):
        firsts.setdefault(note.text, note)
    return list(firsts.values())


def leading(notes: Iterable[Note]) -> list[Note]:
    """The totals as one, and every warning: for a log or a page, where the reader can't ask for more."""
    notes = in_order(notes)
    total = " ".join(str(note) for note in notes if note.kind == "total")
    return [*([Note(total, kind="total")] if total else []), *(note for note in notes if note.is_warning)]


def lines_of(notes: Iterable[Note], is_explaining: bool = False, room: int = MOST_LINES) -> list[str]:
    """What a command prints after its rows."""
    notes = in_order(notes)
    lines = [str(note) for note in leading(notes)]
    rest = [str(note) for note in notes if not note.is_warning and note.kind != "total"]
    if is_explaining:
        return lines + rest
    if len(lines) > room:
        return [*lines[: room - 1], f"Add --explain for {counted(len(lines) - room + 1, 'more warning')}."]
    return [*lines, MORE][:room] if rest else lines


def percent_of(share: float) -> str:
    """Never 100% or 0% of what is not all or nothing."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or share == 1 else "over 99%" if share > 0.99 else "under 1%"


def _tokens_by_model(pairs: Iterable[tuple[str, int]]) -> str:
    totals: Counter[str] = Counter()
    for model, tokens in pairs:
        totals[model] += tokens
    return some_of(f"{model} ({tokens:,} tokens)" for model, tokens in totals.items())


_FORMATS: dict[str, Callable[[Any], str]] = {
    "$": dollars,
    "cost": lambda amount: "an unknown cost" if amount is None else dollars(amount),
    "amount": lambda amount: "an unknown amount" if amount is None else dollars(amount),
    "unknown": lambda amount: "unknown" if amount is None else dollars(amount),
    "%": lambda share: percent_of(min(share, 1)),
    "percent": lambda share: f"{float(Decimal(share) * 100):g}%",
    "rates": lambda rates: ",".join(f"{rate.normalize():f}" for rate in rates),
    "length": about_how_long,
    "all": ", ".join,
    "some": some_of,
    "two": lambda names: some_of(names, 2),
    "sorted": lambda names: some_of(sorted(names)),
    "quoted": lambda names: some_of(f'"{name}"' for name in names),
    "tokens": _tokens_by_model,
    "exclude": how_to_exclude,
}


class _Words(Formatter):
    """Python's own formats, those above, and #NOUN, which counts a number or a list."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return counted(len(value) if isinstance(value, list) else value, format_spec[1:])
        return _FORMATS[format_spec](value) if format_spec in _FORMATS else format(value, format_spec)
