"""Recording terms in a lake, and saying what they move."""

import hashlib
import logging
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from tasklake.api.names import ProjectIds
from tasklake.errors import UsageError
from tasklake.finance.first_terms import unlike_latest_close
from tasklake.graph.runner import Row
from tasklake.lake.commit.terms import commit_terms
from tasklake.lake.commit.writer import Writer
from tasklake.reports.notes.labels import label_keys
from tasklake.reports.notes.terms import on_own_settings
from tasklake.reports.options import options_of
from tasklake.reports.reader import Reader, open_reader
from tasklake.settings import Settings, settings_file
from tasklake.terms.resolved import names_projects, row_of
from tasklake.terms.spellings import looks_at_labels, misspellings
from tasklake.terms.stated import BUILT_IN, Terms, default_terms, differing, digest_of, named_terms, setting_of
from tasklake.terms.words import changes_between
from tasklake.text import counted, dollars, printable
from tasklake.toml_file import read_toml

log = logging.getLogger(__name__)

MOST_LINES = 20
NOT_RECORDED = (
    "The lake has no terms yet, and these settings are not recorded, as they differ from what its latest close used:"
)


class Move(NamedTuple):
    """A payer's cost in a month, under two sets of terms. None where all of it is unpriced."""

    month: str
    payer: str | None
    is_closed: bool
    before: Decimal | None
    after: Decimal | None
    unpriced_before: int
    unpriced_after: int

    def __str__(self) -> str:
        before, after = map(cost_in_words, (self.before, self.after), (self.unpriced_before, self.unpriced_after))
        return f"{self.month}{' (closed)' * self.is_closed}, {self.payer or '(no payer)'}: {before} becomes {after}"


class Recorded(NamedTuple):
    changes: list[str]
    moves: list[Move]


def cost_in_words(cost: Decimal | None, unpriced_tokens: int) -> str:
    return "unpriced" if cost is None else dollars(cost) + " and unpriced tokens" * (unpriced_tokens > 0)


def first_terms(writer: Writer, settings: Settings) -> Row | None:
    """For the commit of a new lake's first tasks. Terms that look at labels wait until those can be checked."""
    if writer.manifest.log_files("log_terms") or writer.manifest.log_files("log_versions"):
        return None
    try:
        named = _held_by(settings)
    except UsageError:
        return None  # `record_terms` says why.
    early = {name: value for name, value in named.items() if not looks_at_labels(name)}
    return row_of(default_terms() | early, ProjectIds()) | _stamp(settings, named) | {"held": _digests(early)}


def record_terms(writer: Writer, settings: Settings) -> str:
    """What an export or import does: record the terms that have changed in its settings. Returns any reason why not."""
    try:
        named = _held_by(settings)
        if writer.manifest.run_count:
            _record_changes(writer, settings, named)
    except UsageError as error:
        return str(error)
    return ""


def _record_changes(writer: Writer, settings: Settings, named: Terms) -> None:
    stamp = _stamp(settings, named)
    with open_reader(writer.storage, options_of(settings)) as reader:
        if not reader.terms.recorded and (lines := unlike_latest_close(reader)):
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


def apply_settings(writer: Writer, settings: Settings) -> Recorded:
    """Make the lake's terms those of the settings, whole."""
    with open_reader(writer.storage, options_of(settings)) as reader:
        wanted, stamp = whole_terms(reader), _stamp(settings, _held_by(settings))
        history = reader.records("recorded_settings")
        return _record(writer, reader, wanted, stamp, is_stamp_new=history[-1:] != [stamp])


def whole_terms(reader: Reader) -> Terms:
    """Those of the reader's settings, with the default for each that they leave out."""
    return default_terms(reader.terms.closing_zone) | named_terms(reader.options.settings)


def refuse_unmeant(reader: Reader, wanted: Terms) -> None:
    if (zone := reader.terms.closing_zone) and wanted["tz"] != zone:
        raise UsageError(
            f"tz is {wanted['tz']}, but this lake's months are closed in {zone}, and others would overlap them or "
            f'leave gaps. Set tz = "{zone}", or first reopen every closed month. --tz shows a report in another zone.'
        )
    changed = differing(reader.terms.recorded or default_terms(), wanted)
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


def _held_by(settings: Settings) -> Terms:
    """A release's built-in rates count among what its settings hold."""
    return named_terms(settings) | {BUILT_IN: default_terms()[BUILT_IN]}


def _digests(terms: Terms) -> list[str]:
    return [_held(name, value) for name, value in terms.items()]


def _held(name: str, value: object) -> str:
    return f"{name}={digest_of(name, value)}"


def _stamp(settings: Settings, named: Terms) -> Row:
    """Settings go by their file or, with none, by their sources. Those with further terms from elsewhere, such as a
    variable, are other settings, so that a run without that variable drops nothing.
    """
    file, elsewhere = settings_file(), set(map(setting_of, named))
    with suppress(UsageError):  # The demo does not use the file, and must not fail on it.
        elsewhere -= read_toml(file).keys() if file else set()
    author = repr((str(file.resolve()) if file else sorted(settings.parents), sorted(elsewhere)))
    return {"author": hashlib.sha256(author.encode(errors="replace")).hexdigest()[:16], "held": _digests(named)}


def _with_changes(reader: Reader, named: Terms, known: set[str], held_before: set[str]) -> Terms:
    """The lake's terms, with those that are new in the settings, and without those that were taken out of them."""
    defaults, recorded = default_terms(reader.terms.closing_zone), reader.terms.recorded
    if not recorded:
        return defaults | named
    kept = {name: value for name, value in recorded.items() if name in named or _held(name, value) not in held_before}
    return defaults | kept | {name: value for name, value in named.items() if _held(name, value) not in known}


def _record(writer: Writer, reader: Reader, wanted: Terms, stamp: Row, is_stamp_new: bool) -> Recorded:
    recorded = reader.terms.recorded
    changes = changes_between(recorded or default_terms(), wanted)
    row: Row = {}
    # The lake may have learnt a project's other spelling.
    if changes or not recorded or names_projects(wanted):
        refuse_unmeant(reader, wanted)
        row = reader.terms.row_of(wanted)
    columns = reader.terms.changed_columns(row)
    before = reader.records("payer_costs") if recorded and changes and may_move_cost(columns) else None
    if columns or is_stamp_new:
        commit_terms(writer, (row if columns else {}) | stamp, columns)
    if before is None:
        return Recorded(changes, [])
    reader.follow(writer.manifest)
    return Recorded(changes, moves_between(before, reader.records("payer_costs")))


def _indented(lines: Iterable[str]) -> list[str]:
    lines = [f"  {line}" for line in lines]
    rest = len(lines) - MOST_LINES
    return [*lines[:MOST_LINES], f"  and {counted(rest, 'more line')}"] if rest > 1 else lines


def _tell(level: int, lines: Iterable[str]) -> None:
    if text := "\n".join(map(printable, lines)):
        log.log(level, text)
