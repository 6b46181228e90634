"""Recording terms in a lake, and saying what they move."""

import hashlib
import logging
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from tasklake.api.names import ProjectIds
from tasklake.errors import UsageError
from tasklake.graph.runner import Row
from tasklake.lake.runs import commit_terms
from tasklake.lake.writer import Writer
from tasklake.reports.notes.subjects import label_keys, on_own_settings
from tasklake.reports.options import ReaderSettings, parse_options
from tasklake.reports.reader import Reader, reader_of
from tasklake.terms.resolved import names_projects, row_of
from tasklake.terms.stated import (
    BUILT_IN,
    Origin,
    Terms,
    default_terms,
    differing,
    digest_of,
    looks_at_labels,
    misspellings,
    named_terms,
    setting_of,
)
from tasklake.terms.words import changes_between
from tasklake.text import counted, dollars, printable

log = logging.getLogger(__name__)

MOST_LINES = 20
NOT_RECORDED = (
    "The lake has no terms yet, and these settings are not recorded, as they differ from what its latest close used:"
)

CAUSES = {"rate": "other rates", "label": "other rules for labels"}


class Move(NamedTuple):
    """A payer's cost in a month, under two sets of terms. None where all of it is unpriced."""

    month: str
    payer: str | None
    is_closed: bool
    before: Decimal | None
    after: Decimal | None
    unpriced_before: int
    unpriced_after: int

    @property
    def shown_month(self) -> str:
        return f"{self.month} (closed)" if self.is_closed else self.month

    def __str__(self) -> str:
        before, after = map(cost_in_words, (self.before, self.after), (self.unpriced_before, self.unpriced_after))
        return f"{self.shown_month}, {self.payer or '(no payer)'}: {before} becomes {after}"


class Recorded(NamedTuple):
    changes: list[str]
    moves: list[Move]


def cost_in_words(cost: Decimal | None, unpriced_tokens: int) -> str:
    if cost is None:
        return "unpriced"
    return f"{dollars(cost)} and unpriced tokens" if unpriced_tokens > 0 else dollars(cost)


def first_terms(writer: Writer, reading: ReaderSettings) -> Row | None:
    """For the commit of a new lake's first tasks. Terms that look at labels wait until those can be checked."""
    if writer.manifest.log_files("log_terms") or writer.manifest.log_files("log_versions"):
        return None
    try:
        named = _held_by(reading)
    except UsageError:
        return None  # `record_terms` says why.
    early = {name: value for name, value in named.items() if not looks_at_labels(name)}
    return row_of(default_terms() | early, ProjectIds()) | _stamp(reading.origin, named) | {"held": _digests(early)}


def record_terms(writer: Writer, reading: ReaderSettings) -> str:
    """What an export or import does: record the terms that have changed in its settings. Returns any reason why not."""
    try:
        named = _held_by(reading)
        if writer.manifest.run_count:
            _record_changes(writer, reading, named)
    except UsageError as error:
        return str(error)
    return ""


def _record_changes(writer: Writer, reading: ReaderSettings, named: Terms) -> None:
    stamp = _stamp(reading.origin, named)
    with _reader_of(writer, reading) as reader:
        if not reader.snapshot.recorded and (lines := unlike_latest_close(reader)):
            _tell(
                logging.WARNING, [NOT_RECORDED, *_indented(lines), "If they are right, run `tasklake terms --apply`."]
            )
            return
        history = reader.records("recorded_settings")
        own = next((row["held"] for row in reversed(history) if row["author"] == stamp["author"]), None)
        # Settings that are new to the lake may be a copy of older ones.
        known = {each for row in history for each in row["held"]} if own is None else set(own)
        wanted = _with_changes(reader, named, known, set(own or ()))
        done = _record(writer, reader, wanted, stamp, is_stamp_new=own != stamp["held"])
        asides = [] if done.changes else list(on_own_settings(reader))
    if done.changes:
        moves = ["That moved the cost:", *_indented(map(str, done.moves))] if done.moves else ["That moved no cost."]
        _tell(logging.INFO, ["Recorded these terms in the lake:", *_indented(done.changes), *moves])
    _tell(logging.WARNING, map(str, asides))


def apply_settings(writer: Writer, reading: ReaderSettings) -> Recorded:
    """Make the lake's terms those of the settings, whole."""
    with _reader_of(writer, reading) as reader:
        wanted, stamp = whole_terms(reader), _stamp(reading.origin, _held_by(reading))
        history = reader.records("recorded_settings")
        return _record(writer, reader, wanted, stamp, is_stamp_new=history[-1:] != [stamp])


def whole_terms(reader: Reader) -> Terms:
    """Those of the reader's settings, with the default for each that they leave out."""
    return default_terms(reader.snapshot.closing_zone) | named_terms(reader.options.reading.terms)


def refuse_unmeant(reader: Reader, wanted: Terms) -> None:
    if (zone := reader.snapshot.closing_zone) and wanted["tz"] != zone:
        raise UsageError(
            f"tz is {wanted['tz']}, but this lake's months are closed in {zone}, and others would overlap them or "
            f'leave gaps. Set tz = "{zone}", or first reopen every closed month. --tz shows a report in another zone.'
        )
    changed = differing(reader.snapshot.recorded or default_terms(), wanted)
    if any(map(looks_at_labels, changed)):
        for text in misspellings(wanted, changed, label_keys(reader)):
            raise UsageError(f"{text} Correct it.")


def moves_between(before: list[Row], after: list[Row]) -> list[Move]:
    """From two sets of rows of `payer_costs`."""
    old, new = ({(row["month"], row["payer"]): row for row in rows} for rows in (before, after))
    nothing = {"cost_usd": Decimal(0), "unpriced_tokens": 0}
    moves = []
    for key in sorted(old | new, key=lambda key: (key[0], key[1] is None, key[1])):
        was, now = old.get(key, nothing), new.get(key, nothing)
        if any(was[name] != now[name] for name in nothing):
            figures = (each[name] for name in nothing for each in (was, now))
            moves.append(Move(*key, (old | new)[key]["is_closed"], *figures))
    return moves


def may_move_cost(changed_columns: set[str]) -> bool:
    return bool(changed_columns - {"stated", "budget_list", "alert_limits"})


def _held_by(reading: ReaderSettings) -> Terms:
    """A release's built-in rates count among what its settings hold."""
    return named_terms(reading.terms) | {BUILT_IN: default_terms()[BUILT_IN]}


def _digests(terms: Terms) -> list[str]:
    return [_held(name, value) for name, value in terms.items()]


def _held(name: str, value: object) -> str:
    return f"{name}={digest_of(name, value)}"


def _stamp(origin: Origin, named: Terms) -> Row:
    """Settings go by their file or, with none, by their sources. Those with further terms from elsewhere, such as a
    variable, are other settings, so that a run without that variable drops nothing.
    """
    whose = str(Path(origin.file).resolve()) if origin.file else sorted(origin.parents)
    author = repr((whose, sorted(set(map(setting_of, named)) - origin.keys)))
    return {"author": hashlib.sha256(author.encode(errors="replace")).hexdigest()[:16], "held": _digests(named)}


@contextmanager
def _reader_of(writer: Writer, reading: ReaderSettings) -> Iterator[Reader]:
    with writer.database.scratch() as database:
        yield reader_of(database, writer.manifest, parse_options(reading))


def _with_changes(reader: Reader, named: Terms, known: set[str], held_before: set[str]) -> Terms:
    """The lake's terms, with those that are new in the settings, and without those that were taken out of them."""
    defaults, recorded = default_terms(reader.snapshot.closing_zone), reader.snapshot.recorded
    if not recorded:
        return defaults | named
    kept = {name: value for name, value in recorded.items() if name in named or _held(name, value) not in held_before}
    return defaults | kept | {name: value for name, value in named.items() if _held(name, value) not in known}


def _record(writer: Writer, reader: Reader, wanted: Terms, stamp: Row, is_stamp_new: bool) -> Recorded:
    recorded = reader.snapshot.recorded
    changes = changes_between(recorded or default_terms(), wanted)
    row: Row = {}
    # The lake may have learnt a project's other spelling.
    if changes or not recorded or names_projects(wanted):
        refuse_unmeant(reader, wanted)
        row = reader.snapshot.row_of(wanted)
    columns = reader.snapshot.changed_columns(row)
    before = reader.records("payer_costs") if recorded and changes and may_move_cost(columns) else None
    if columns or is_stamp_new:
        commit_terms(writer, (row if columns else {}) | stamp, columns)
    if before is None:
        return Recorded(changes, [])
    return Recorded(changes, moves_between(before, reader.with_lake(writer.manifest).records("payer_costs")))


def _indented(lines: Iterable[str]) -> list[str]:
    lines = [f"  {line}" for line in lines]
    rest = len(lines) - MOST_LINES
    return [*lines[:MOST_LINES], f"  and {counted(rest, 'more line')}"] if rest > 1 else lines


def _tell(level: int, lines: Iterable[str]) -> None:
    if text := "\n".join(map(printable, lines)):
        log.log(level, text)


def unlike_latest_close(reader: Reader) -> list[str]:
    """A line for each difference. The reader's lake has no terms, so it goes by its settings."""
    closes = reader.records("standing_closes")
    if not closes or reader.records("lost_closes"):
        return []
    close, zone, pricing = (
        closes[-1],
        reader.options.reading.terms.tz and reader.options.zone.key,
        _as_flags(reader.snapshot.terms),
    )
    lines = [f"tz: {zone} in place of {close['tz']}"] if zone and zone != close["tz"] else []
    if not close["terms_run_number"] and pricing != close["pricing"]:
        lines.append(f"pricing: {pricing} in place of {close['pricing']}")
    for row in reader.records("unexplained_adjustments"):
        amount = "unpriced tokens" if row["moved_usd"] is None else dollars(row["moved_usd"])
        payer = row["payer"] or "(no payer)"
        lines.append(f"{row['month']} (closed), {payer}: an adjustment of {amount}, from {CAUSES[row['cause']]}")
    return lines


def _as_flags(terms: Terms) -> str:
    """As such a close recorded its pricing."""
    flags = [f"--prices {terms['prices']['file']}"] if terms["prices"] else []
    flags += [f"--default-model {model}" for model in terms["default_model"]]
    flags.append(f"--output-share {terms['output_share']}")
    flags += [f"--discount {shlex.quote(text)}" for text in terms["discount"]]
    return " ".join(flags if terms["regional_premium"] else [*flags, "--no-regional-premium"])
