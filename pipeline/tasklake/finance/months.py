"""Closing a month, and undoing that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version

from tasklake.api.names import how_to_exclude
from tasklake.errors import TasklakeError
from tasklake.finance.statements import closes_of, in_month
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row
from tasklake.lake.draft import Draft
from tasklake.lake.upgrade import open_upgraded
from tasklake.lake.writer import Writer
from tasklake.pricing.cells import Invoice
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes.closing import invoice_of, on_zone, standing_closes
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, Note, notes_on, percent_of, share_of
from tasklake.reports.notes.subjects import notes_of, on_label_rules
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, reader_of
from tasklake.storage.base import Storage
from tasklake.terms.stated import differing, named_terms
from tasklake.terms.words import changes_between, pricing_in_words
from tasklake.text import counted, some_of


@dataclass(frozen=True)
class Closed:
    # With the columns of `closes`.
    close: Row
    is_new: bool
    notes: list[Note] = field(default_factory=list)


def close_month(
    storage: Storage,
    options: Options,
    *,
    allow_unpriced: bool,
    allow_stale: bool = False,
    invoice: Invoice | None = None,
) -> Closed:
    """Freeze the statement of `options.month`, under the lake's terms."""
    with _books(storage, options) as (writer, draft, reader):
        closes, month = standing_closes(reader), f"{reader.options.month:%Y-%m}"
        if month not in closes:
            _refuse_other_terms(reader)
        reader = in_month(reader, reader.options.month)
        if month in closes:
            _refuse_other_invoice(closes[month], invoice)
            return Closed(closes[month], is_new=False)
        _refuse_earlier(month, max(closes, default=month))
        unfinished = _refuse_unfinished(reader, month, allow_stale)
        _refuse_unread(reader, month)
        notes = [note for note in notes_of(reader, REPORTS["cost"]) if note.kind != "total"]
        close = _freeze(draft, reader) | (invoice.as_columns() if invoice else {"invoice_currency": None})
        _refuse_unknown_cost(close, allow_unpriced)
        notes += [
            *(note for row in unfinished for note in notes_on("unfinished_exports", row)),
            *notes_on("close_figures", close),
        ]
        close["notes"] = [note.text for note in notes]
        notes += _advice(reader, close, is_first=not closes)
        _commit(writer, draft, "close", close)
        return Closed(close, is_new=True, notes=notes)


def reopen_month(storage: Storage, options: Options) -> Row:
    """Undo the latest close, which must be that of `options.month`. Returns it."""
    with _books(storage, options) as (writer, draft, reader):
        closes, month = standing_closes(reader), f"{reader.options.month:%Y-%m}"
        if month not in closes:
            latest = f"The latest closed month is {max(closes)}." if closes else "No month is."
            raise TasklakeError(f"{month} is not closed, so there is nothing to reopen. {latest}")
        if month != max(closes):
            raise TasklakeError(
                f"Only the latest close can be undone. Run `tasklake close --reopen {max(closes)}` first."
            )
        _commit(writer, draft, "reopen", {"month": month, "reopens": closes[month]["run_number"]})
        return closes[month]


@contextmanager
def _books(storage: Storage, options: Options) -> Iterator[tuple[Writer, Draft, Reader]]:
    with open_upgraded(storage, is_demo=None) as writer, writer.draft() as draft:
        yield writer, draft, reader_of(draft.database.cursor(), writer.manifest, options)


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
    advice = "Export again once the month is over, and then close it."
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
    if close.get("invoice_amount") and (close["cost_usd"] or 0) <= close["adjustment_usd"]:
        raise TasklakeError(
            f"{close['month']} has no usage with a cost, so there is nothing to share its invoice by. Check the month "
            "and its prices, or leave out --invoice."
        )


def _advice(reader: Reader, close: Row, is_first: bool) -> Iterator[Note]:
    """What the one who closes may want to undo at once."""
    invoices = [] if close["invoice_currency"] else [*filter(None, map(invoice_of, closes_of(reader, close["month"])))]
    yield from notes_on("new_close", close, earlier_invoice=invoices and invoices[-1])
    yield from on_label_rules(reader)
    if is_first:
        yield from on_zone(close["tz"], "reopen it, ")


def _commit(writer: Writer, draft: Draft, action: str, row: Row) -> None:
    draft.append_rows("log_closes", [row])
    writer.commit_action(draft, action)
