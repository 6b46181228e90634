"""Closing a month, and undoing that."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, time
from fractions import Fraction
from functools import partial
from importlib.metadata import version

from tasklake.api.names import how_to_exclude
from tasklake.dates import month_after, parse_zone
from tasklake.errors import TasklakeError, UsageError
from tasklake.finance.bill.report import read_bill
from tasklake.finance.charges import MonthsCharges, read_charges
from tasklake.finance.statements import closes_of, in_month
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row
from tasklake.lake.draft import Draft, trial_draft
from tasklake.lake.tables import build_whole_tables
from tasklake.lake.upgrade import open_upgraded
from tasklake.pricing.cells import Invoice
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes.closing import billed_invoice, invoice_of, on_bill, on_zone, standing_closes, usage_of
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, Note, notes_on, percent_of, share_of
from tasklake.reports.notes.subjects import notes_of, on_label_rules
from tasklake.reports.options import Options, report_options
from tasklake.reports.reader import Reader, open_reader, reader_of
from tasklake.storage.base import Storage
from tasklake.terms.stated import differing, named_terms
from tasklake.terms.words import changes_between, pricing_in_words
from tasklake.text import counted, dollars, some_of

# How far an invoice's amount for each dollar of usage may lie from what is expected, either way.
MOST_TIMES_OFF = 3
NEAR_THE_DOLLAR = ("USD", "EUR", "GBP")


@dataclass(frozen=True)
class Closing:
    """What the one who closes gives, and lets pass."""

    invoice: Invoice | None = None
    bill: str | None = None
    allow_unpriced: bool = False
    allow_stale: bool = False
    allow_odd_invoice: bool = False


@dataclass(frozen=True)
class Closed:
    # With the columns of `closes`.
    close: Row
    is_new: bool
    charges: MonthsCharges
    notes: list[Note]


def close_month(storage: Storage, options: Options, given: Closing, *, is_dry: bool = False) -> Closed:
    """Freeze the statement of `options.month`, under the lake's terms. A dry run does so in a temporary folder."""
    with (_trial_books if is_dry else _books)(storage, options) as (draft, reader, commit):
        closes, month = standing_closes(reader), f"{reader.options.month:%Y-%m}"
        _refuse_unmeant_last(reader)
        if month not in closes:
            _refuse_other_terms(reader)
        reader = in_month(reader, reader.options.month)
        if month in closes:
            _refuse_other_invoice(closes[month], _invoice_of(reader, given)[0])
            return Closed(closes[month], False, read_charges(reader), [])
        _refuse_earlier(month, max(closes, default=month))
        unfinished = _refuse_unfinished(reader, month, given.allow_stale)
        _refuse_unread(reader, month)
        invoice, bill_notes = _invoice_of(reader, given)
        notes = [note for note in notes_of(reader, REPORTS["cost"]) if note.kind != "total"]
        close = _freeze(draft, reader) | (invoice.as_columns() if invoice else {"invoice_currency": None})
        _refuse_unknown_cost(close, given.allow_unpriced)
        if not given.allow_odd_invoice:
            _refuse_odd_invoice(close, closes.values())
        notes += [
            *(note for row in unfinished for note in notes_on("unfinished_exports", row)),
            *notes_on("close_figures", close),
        ]
        close["notes"] = [note.text for note in notes]
        notes += [*bill_notes, *_advice(reader, close, is_first=not closes, is_dry=is_dry)]
        draft.append_rows("log_closes", [close])
        commit("close")
        return Closed(close, True, read_charges(reader.with_lake(draft.manifest)), notes)


def reopen_month(storage: Storage, options: Options) -> Row:
    """Undo the latest close, which must be that of `options.month`. Returns it."""
    with _books(storage, options) as (draft, reader, commit):
        closes, month = standing_closes(reader), f"{reader.options.month:%Y-%m}"
        if month not in closes:
            latest = f"The latest closed month is {max(closes)}." if closes else "No month is."
            raise TasklakeError(f"{month} is not closed, so there is nothing to reopen. {latest}")
        if month != max(closes):
            raise TasklakeError(
                f"Only the latest close can be undone. Run `tasklake close --reopen {max(closes)}` first."
            )
        draft.append_rows("log_closes", [{"month": month, "reopens": closes[month]["run_number"]}])
        commit("reopen")
        return closes[month]


@contextmanager
def _books(storage: Storage, options: Options) -> Iterator[tuple[Draft, Reader, Callable[[str], None]]]:
    with open_upgraded(storage, is_demo=None) as writer, writer.draft() as draft:
        yield draft, reader_of(draft.database.cursor(), writer.manifest, options), partial(writer.commit_action, draft)


@contextmanager
def _trial_books(storage: Storage, options: Options) -> Iterator[tuple[Draft, Reader, Callable[[str], None]]]:
    with open_reader(storage, options) as lake, trial_draft(storage, lake.manifest, lake.database.folder) as draft:
        yield draft, reader_of(draft.database.cursor(), lake.manifest, options), lambda _: build_whole_tables(draft)


def _refuse_unmeant_last(reader: Reader) -> None:
    """East of the lake's zone, a month is over some hours before it is in the lake."""
    last, zone = reader.options.month, parse_zone(reader.snapshot.zone)
    if not (last and reader.options.is_for_last_month):
        return
    meant = month_after(last)
    if datetime.now().astimezone().date() >= month_after(meant):
        end = datetime.combine(month_after(meant), time(), zone)
        raise TasklakeError(
            f"{meant:%Y-%m} has not ended in the lake's zone, {zone.key}. {_when(end)} Export after that, and then "
            f"close it. If you do mean {last:%Y-%m}, name it in place of `last`."
        )


def _when(end: datetime) -> str:
    return f"It ends at {end.astimezone():%Y-%m-%d %H:%M %Z} by this machine's clock."


def _invoice_of(reader: Reader, given: Closing) -> tuple[Invoice | None, list[Note]]:
    """A bill's month is in Pacific time, whatever the lake's zone, just as for `report reconcile`."""
    if not given.bill:
        return given.invoice, []
    month = f"{reader.options.month:%Y-%m}"
    options = report_options(REPORTS["reconcile"], reader.options.reading, month=month, bill=given.bill)
    billed = reader.with_options(**vars(options))
    _refuse_unfinished(billed, month, given.allow_stale)
    try:
        billed = read_bill(billed)
    except UsageError as error:
        advice = (
            "Give that to `report reconcile`, and close with its --invoice." if "--bill-project" in str(error) else ""
        )
        raise UsageError(f"{error} {advice}".strip()) from None
    invoice, notes = billed_invoice(billed)
    if not invoice:
        raise UsageError(f"{notes[0]} Or give the amount with --invoice.")
    # The comparison and its advice belong to `report reconcile`.
    doubts = (Note(note.text, note.share) for note in on_bill(billed, None) if note.kind != "total")
    return invoice, [*notes, *doubts]


def _refuse_odd_invoice(close: Row, closes: Iterable[Row]) -> None:
    """A slip of the decimal point, or another month's amount, would be frozen into every charge."""
    if not (currency := close["invoice_currency"]) or usage_of(close) <= 0:
        return
    rate = _rate_of(close)
    earlier = [each for each in closes if each["invoice_currency"] == currency and each["invoice_amount"]][-1:]
    expected = {f"{each['month']}'s rate": _rate_of(each) for each in earlier}
    for name, usual in (expected | ({"the usual rate": Fraction(1)} if currency in NEAR_THE_DOLLAR else {})).items():
        if rate > usual * MOST_TIMES_OFF or rate * MOST_TIMES_OFF < usual:
            raise TasklakeError(
                f"The invoice of {invoice_of(close)} is {float(rate):,.4f} {currency} for each dollar of the month's "
                f"usage, {dollars(usage_of(close))}. That is over {MOST_TIMES_OFF} times off {name} of "
                f"{float(usual):,.4f}. Check the amount and the month, or add --yes to close with it."
            )


def _rate_of(close: Row) -> Fraction:
    return Fraction(close["invoice_amount"]) / Fraction(usage_of(close))


def _refuse_other_terms(reader: Reader) -> None:
    """A close takes no what-if, and whoever closes must expect the figures that it freezes."""
    options, recorded = reader.options, reader.snapshot.recorded
    if not recorded:
        raise TasklakeError(
            "This lake has no terms yet, so a close would depend on who runs it. From the folder with your settings, "
            "look at `tasklake terms`, and record them with `tasklake terms --apply`."
        )
    flags = named_terms(options.what_if) | ({"tz": options.zone.key} if options.floating_dates is None else {})
    for whose, terms, advice in (
        ("flags", flags, "Leave them out, or put them in the settings and run `tasklake terms --apply`."),
        (
            "settings",
            named_terms(options.reading.terms),
            "Record them with `tasklake terms --apply`, or take them out.",
        ),
    ):
        if differing(recorded, terms):
            changes = "".join(f"  {line}\n" for line in changes_between(recorded, recorded | terms))
            raise TasklakeError(f"A close goes by the lake's terms, and your {whose} differ:\n{changes}{advice}")


def _refuse_other_invoice(close: Row, invoice: Invoice | None) -> None:
    if invoice and invoice != (close["invoice_amount"], close["invoice_currency"]):
        had = f"an invoice of {invoice_of(close)}" if invoice_of(close) else "no invoice"
        raise TasklakeError(
            f"{close['month']} is already closed, with {had}, and its charges no longer change. To give it "
            f"{invoice}, first run `tasklake close --reopen {close['month']}`."
        )


def _refuse_earlier(month: str, latest: str) -> None:
    if month < latest:
        raise TasklakeError(
            f"Months close in increasing order, and {latest} is already closed. To close {month}, first undo each "
            f"later close, beginning with `tasklake close --reopen {latest}`."
        )


def _refuse_unfinished(reader: Reader, month: str, allow_stale: bool) -> list[Row]:
    """No flag closes a month whose end no export has seen. Returns the exports that --allow-stale lets pass."""
    rows = reader.records("unfinished_exports")
    can_allow = rows and rows[0]["has_any_finished"]
    if not rows or (allow_stale and can_allow):
        return rows
    exports = some_of(
        f"{row['name']}, " + (f"at {row['exported_at']:%Y-%m-%d %H:%M %Z}" if row["exported_at"] else "never")
        for row in rows
    )
    advice, end = "Export again once the month is over, and then close it.", reader.options.until
    if end and end > datetime.now(UTC):
        advice = f"{_when(end)} {advice}"
    raise TasklakeError(
        f"{month} had not ended in {reader.options.zone.key} at the last good export of {exports}. {advice}"
        + (" If you no longer export that, add --allow-stale." if can_allow else "")
        + (f" {remedy}" if can_allow and (remedy := how_to_exclude(row["name"] for row in rows)) else "")
    )


def _refuse_unread(reader: Reader, month: str) -> None:
    row = reader.row("unread_spend")
    if (share := share_of(row["unread_tokens"], row["tokens"])) > LEAST_WARNED_SHARE:
        waiting = f"{percent_of(min(share, 1))} of the tokens"
    elif row["unknown_task_count"]:
        waiting = f"{counted(row['unknown_task_count'], 'task')} of unknown spend"
    else:
        return
    raise TasklakeError(
        f"The events of {waiting} in {month} still wait to be read, and their cost can be several times its estimate. "
        "Export until `tasklake status` shows that none wait. To close on estimates, first export with --no-events."
    )


def _freeze(draft: Draft, reader: Reader) -> Row:
    """Write the month's lines and labels, and return its row for the log."""
    options, reader = reader.options, reader.with_values(is_closing=True, run_number=draft.manifest.run_count)
    if file := draft.append_log("log_closed_lines", reader.runner.query("lines_to_freeze")):
        reader = reader.with_rows("just_frozen", draft.database.scan(GRAPH["log_closed_lines"], [file]))
    draft.append_log("log_closed_labels", reader.runner.query("labels_to_freeze"))
    terms = reader.snapshot.version
    assert terms is not None
    return reader.row("close_figures") | {
        "month": f"{options.month:%Y-%m}",
        "tz": options.zone.key,
        "started_at": options.since,
        "ended_at": options.until,
        "version": version("tasklake"),
        "pricing": pricing_in_words(reader.snapshot.terms),
        "terms_run_number": terms["run_number"],
        "charge_by": terms["charge_by"],
        "allocate": terms["allocate"],
    }


def _refuse_unknown_cost(close: Row, allow_unpriced: bool) -> None:
    if close["unpriced_models"] and not allow_unpriced:
        models = some_of(f"{model or 'no model'} ({tokens:,} tokens)" for model, tokens in close["unpriced_models"])
        raise TasklakeError(
            f"The statement of {close['month']} has unpriced spend: {models}. Price it with the setting `prices` or "
            "`default_model`, and run `tasklake terms --apply`. Or close with --allow-unpriced, and a later rate "
            "will appear as an adjustment."
        )
    if close.get("invoice_amount") and usage_of(close) <= 0:
        raise TasklakeError(
            f"{close['month']} has no usage with a cost, so there is nothing to share its invoice by. Check the month "
            "and its prices, or close it with no invoice."
        )


def _advice(reader: Reader, close: Row, is_first: bool, is_dry: bool) -> Iterator[Note]:
    """What the one who closes may want to undo at once."""
    invoices = [] if close["invoice_currency"] else [*filter(None, map(invoice_of, closes_of(reader, close["month"])))]
    yield from notes_on("new_close", close, earlier_invoice=invoices and invoices[-1])
    yield from on_label_rules(reader)
    if is_first:
        yield from on_zone(close["tz"], "" if is_dry else "reopen it, ")
