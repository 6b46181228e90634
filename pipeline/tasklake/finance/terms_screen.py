"""`tasklake terms` on a terminal."""

from collections.abc import Iterable
from decimal import Decimal

from rich.console import Console

from tasklake.errors import UsageError
from tasklake.finance.recording import (
    Move,
    apply_settings,
    cost_in_words,
    may_move_cost,
    moves_between,
    refuse_unmeant,
    unlike_latest_close,
    whole_terms,
)
from tasklake.lake.upgrade import open_upgraded
from tasklake.render.cells import signed_dollars
from tasklake.render.tables import print_table
from tasklake.reports.options import ReaderSettings, parse_options
from tasklake.reports.reader import Reader, open_reader
from tasklake.storage.base import Storage
from tasklake.terms.stated import Terms, default_terms, names_terms
from tasklake.terms.words import changes_between, in_words
from tasklake.text import printable

HOW_TO_APPLY = "Run `tasklake terms --apply` to record them."
NO_SETTINGS = "No tasklake.toml was found, and no variable names a term."


def show_terms(console: Console, storage: Storage, reading: ReaderSettings) -> None:
    with open_reader(storage, parse_options(reading)) as reader:
        version, recorded = reader.snapshot.version, reader.snapshot.recorded
        if not (version and recorded):
            _show_first(console, reader)
            return
        when = f"{version['recorded_at']:%Y-%m-%d %H:%M %Z}"
        _say(console, f"The lake's terms, recorded at {when} as run {version['run_number']}:", _listed(recorded))
        if not _has_settings(reading):
            _say(console, f"\n{NO_SETTINGS}")
        elif changes := changes_between(recorded, wanted := whole_terms(reader)):
            _say(console, "\nThe settings differ:", changes)
            refuse_unmeant(reader, wanted)
            _print_moves(console, _moves_under(reader, wanted), "would move")
            _say(console, HOW_TO_APPLY)
        else:
            _say(console, "\nThe settings say the same.")


def apply_terms(console: Console, storage: Storage, reading: ReaderSettings) -> None:
    with open_reader(storage, parse_options(reading)) as reader:
        had_terms = bool(reader.snapshot.recorded)
        if had_terms and not _has_settings(reading):
            raise UsageError(
                f"{NO_SETTINGS} Every term would go back to its default. Run this in the folder of your settings or, "
                "if you mean that, in one with an empty tasklake.toml."
            )
        refuse_unmeant(reader, whole_terms(reader))  # Before an upgrade, which can't be undone.
    with open_upgraded(storage, is_demo=None) as writer:
        done = apply_settings(writer, reading)
    if not had_terms:
        _say(
            console,
            "Recorded the lake's first terms" + (":" if done.changes else ", which are the defaults."),
            done.changes,
        )
    elif done.changes:
        _say(console, "Recorded these terms in the lake:", done.changes)
        _print_moves(console, done.moves, "moved")
    else:
        _say(console, "The lake already has these terms.")


def _has_settings(reading: ReaderSettings) -> bool:
    return bool(reading.origin.file or names_terms(reading.terms))


def _show_first(console: Console, reader: Reader) -> None:
    wanted = whole_terms(reader)
    _say(console, "The lake has no terms yet, so each reader uses its own settings. These give:", _listed(wanted))
    if lines := unlike_latest_close(reader):
        _say(console, "\nThey differ from what the latest close used:", lines)
    refuse_unmeant(reader, wanted)
    _say(console, f"\n{HOW_TO_APPLY}")


def _moves_under(reader: Reader, wanted: Terms) -> list[Move]:
    if not may_move_cost(reader.snapshot.changed_columns(reader.snapshot.row_of(wanted))):
        return []
    return moves_between(
        reader.records("payer_costs"), reader.with_lake(reader.manifest, wanted).records("payer_costs")
    )


def _listed(terms: Terms) -> list[str]:
    names = dict.fromkeys(default_terms()) | terms
    return [f"{name}: {in_words(name, terms[name])}" for name in names if name in terms]


def _print_moves(console: Console, moves: list[Move], verb: str) -> None:
    if not moves:
        _say(console, f"\nThat {verb} no cost.")
        return
    _say(console, f"\nThat {verb} the cost, with any share of what has no payer:\n")
    cells = [
        [
            move.shown_month,
            printable(move.payer or "(no payer)"),
            cost_in_words(move.before, move.unpriced_before),
            cost_in_words(move.after, move.unpriced_after),
            signed_dollars((move.after or Decimal(0)) - (move.before or 0)),
        ]
        for move in moves
    ]
    print_table(console, ["month", "payer", "before", "after", "change"], cells, [False, False, True, True, True])
    if any(move.is_closed for move in moves):
        _say(console, "\nA closed month keeps its figures. Its change is an adjustment on the next statement.")


def _say(console: Console, heading: str, lines: Iterable[str] = ()) -> None:
    console.print("\n".join([heading, *(f"  {printable(line)}" for line in lines)]), soft_wrap=True)
