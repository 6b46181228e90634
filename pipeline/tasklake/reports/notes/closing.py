"""Closed months: the totals of statements and charges, what can still change, and where live cost differs."""

from collections.abc import Iterator

from tasklake.graph.runner import Row
from tasklake.pricing.currencies import money
from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import UNKNOWN, Note, Total, share_of
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader
from tasklake.text import counted, dollars, some_of

GOOGLES_ZONE = "America/Los_Angeles"
# Google's month begins 8 hours after UTC's.
SHARE_OF_ZONE = 8 / (30 * 24)


def on_statements(about: About) -> Iterator[Note]:
    """For every report that reads a statement's lines."""
    reader, options, name = about.reader, about.options, about.report.model.name
    closes = {row["month"]: row for row in reader.records("standing_closes")}
    totals = reader.runner.row("focus_totals" if name == "focus" else "statement_totals")
    month = options.month and f"{options.month:%Y-%m}"
    if name == "charges":
        yield from _on_charges(about, closes, totals)
    elif name in ("statement", "focus"):
        yield _total(reader, closes, totals)
    if name == "focus":
        yield from _on_focus(reader, totals)
    elif tokens := totals["frozen_unpriced_tokens"]:
        text = f"Unpriced: {tokens:,} tokens had no price at the close, and are left out."
        yield Note(text, share_of(tokens, totals["tokens"]), "A rate in the setting `prices` brings a correction.")
    if month and month in closes:
        yield from _on_close(closes[month], options)
    else:
        yield from _on_open_months(reader)
    if name != "focus" and (name == "charges" or reader.runner.row("sharing")["is_asked_shared"]):
        yield from _on_payers(reader)


def on_lost_months(reader: Reader) -> list[str]:
    """What is lost of each closed month up to the reader's, and how to go on."""
    return [
        f"{row['month']} is closed, but its frozen {'lines' if row['has_lost_lines'] else 'labels'} are lost from the "
        "lake. Restore the lake from a backup. Or undo each close from the latest back to it, ending with "
        f"`tasklake close --reopen {row['month']}`, and close them again: the figures may then differ from those sent."
        for row in reader.records("lost_closes")
    ]


def on_differences(about: About) -> Iterator[Note]:
    """Where `report cost`, which is live, differs from a closed month."""
    reader, options = about.reader, about.options
    is_dated = options.since or options.until or "period" in options.by
    if not reader.manifest.log_files("log_closes") or not (about.is_explaining or is_dated):
        return
    closes = [close for close in reader.records("standing_closes") if _is_touched(close, options)]
    for close in closes:
        if options.month and close["month"] == f"{options.month:%Y-%m}" and close["started_at"] != options.since:
            text = (
                f"{close['month']} was closed in {close['tz']}, so its statement covers other hours than this report."
            )
            yield Note(text, SHARE_OF_ZONE, f"Add --tz {close['tz']} for the same hours.")
    if closes:
        # With no month, the dates choose lines by when their spend fell, whichever statement holds them.
        reader.runner.bind(month=None)
        if lost := on_lost_months(reader):
            yield Note(lost[0], UNKNOWN)
        else:
            yield from map(_difference, reader.records("cost_differences"))
        reader.runner.bind(month=options.month)


def described(total: Row) -> str:
    """A row of `closes` or `statement_totals`, in words."""
    parts = [_cost_of(total)]
    if (total["estimated_usd"] or 0) > 0:
        parts.append(f"{dollars(total['estimated_usd'])} estimated without cached input")
    if total["unpriced_tokens"] > 0:
        parts.append(f"{total['unpriced_tokens']:,} tokens unpriced")
    return ", ".join(parts)


def invoice_of(close: Row) -> str | None:
    return close["invoice_currency"] and money(close["invoice_amount"], close["invoice_currency"])


def invoice_compared(close: Row) -> str:
    """How a close's invoice compares with the month's own usage, in a sentence."""
    amount, currency = close["invoice_amount"], close["invoice_currency"]
    usage = (close["cost_usd"] or 0) - close["adjustment_usd"]
    start = f"The invoice of {invoice_of(close)} is"
    if currency != "USD" and usage:
        return f"{start} {amount / usage:,.4f} {currency} for each dollar of the month's usage, {dollars(usage)}."
    if not (difference := amount - round(usage, 2)):
        return f"{start} the same as the month's usage."
    side, share = "above" if difference > 0 else "below", abs(difference) / usage
    return f"{start} {dollars(abs(difference))} ({share:.1%}) {side} the month's usage, {dollars(usage)}."


def on_zone(zone: str, first_step: str = "") -> Iterator[Note]:
    """For a lake whose zone is not fixed yet, or has just been."""
    advice = f'To match the bill, {first_step}set tz = "{GOOGLES_ZONE}" and run `tasklake terms --apply`.'
    if zone not in (GOOGLES_ZONE, "US/Pacific"):
        yield Note("Google bills by Pacific time, and the first close fixes the zone of all.", SHARE_OF_ZONE, advice)


def _total(reader: Reader, closes: dict[str, Row], totals: Row) -> Total:
    """Only --month gives one month's statement, so only then is the total called that month's."""
    options = reader.options
    is_shared = options.is_filtered and reader.runner.row("sharing")["is_asked_shared"]
    cost = _cost_of(totals) + (", before shared cost" if is_shared else "")
    if options.month:
        month = f"{options.month:%Y-%m}"
        return Total(f"Total for {month} ({'closed' if month in closes else 'open'}, {options.zone.key}): {cost}.")
    if options.since or options.until:
        return Total(f"Total of the spend {options.describe_dates()}, in {options.zone.key}, on any statement: {cost}.")
    return Total(f"Total of all statements ({options.zone.key}): {cost}.")


def _cost_of(total: Row) -> str:
    cost = "an unknown cost" if total["cost_usd"] is None else dollars(total["cost_usd"])
    adjustments = f", with {dollars(total['adjustment_usd'])} of adjustments" if total["adjustment_usd"] else ""
    return f"{cost} for {total['tokens']:,} tokens{adjustments}"


def _on_charges(about: About, closes: dict[str, Row], totals: Row) -> Iterator[Note]:
    options, amounts, sums = about.options, [], about.reader.records("charge_totals")
    for row in sums:
        amount = "an unknown amount" if row["amount"] is None else money(row["amount"], row["currency"])
        corrections = money(row["correction_amount"], row["currency"])
        if row["correction_amount"]:
            amount += f" (with {corrections} of corrections)" if row["usage_amount"] else " of corrections"
        amounts.append(amount)
    asked = [close for close in closes.values() if _is_touched(close, options)]
    state = f"{some_of(totals['open_months'])} open" if totals["open_months"] and not options.month else None
    state = state or ("closed" if asked else "open")
    yield Total(f"Charges for {_months(options)} ({state}, {options.zone.key}): {' and '.join(amounts) or 'none'}.")
    if (invoiced := [close for close in asked if invoice_of(close)]) and not options.is_filtered:
        if any(row["correction_amount"] for row in sums):
            yield Total("Corrections to months with no invoice come on top.")
        yield from (Note(f"{close['month']}: {invoice_compared(close)}") for close in invoiced)
    yield Note("A correction to a month with an invoice only moves money between groups, in that invoice's currency.")


def _months(options: Options) -> str:
    first = options.since and f"{options.since.astimezone(options.zone):%Y-%m}"
    end = options.until and options.until.astimezone(options.zone)
    last = end and (f"{end.year}-{end.month - 1:02}" if end.month > 1 else f"{end.year - 1}-12")
    if first and last:
        return first if first == last else f"{first} through {last}"
    return f"{first} and later" if first else f"{last} and earlier" if last else "all months"


def _on_focus(reader: Reader, totals: Row) -> Iterator[Note]:
    if tokens := totals["unpriced_tokens"]:
        text = (
            f"FOCUS allows no unknown cost, so {tokens:,} tokens have a BilledCost of 0 and the x_CostBasis unpriced."
        )
        yield Note(text, share_of(tokens, totals["tokens"]))
    if not reader.runner.values.get("billing_account"):
        yield Note(
            'BillingAccountId is "unknown", as tasks do not name theirs.', 0, "Set billing_account in tasklake.toml."
        )


def _on_close(close: Row, options: Options) -> Iterator[Note]:
    text = f"{close['month']} was closed on {close['closed_at']:%Y-%m-%d}, and its statement no longer changes."
    yield Note(text, 0, f"Its pricing was: {close['pricing']}.")
    if not options.is_filtered:  # They speak of every team's spend.
        yield from (Note(f"At the close: {note}") for note in close["notes"] or ())


def _on_open_months(reader: Reader) -> Iterator[Note]:
    options, books = reader.options, reader.runner.row("books")
    month, latest, following = options.month and f"{options.month:%Y-%m}", books["latest_month"], books["next_month"]
    if not month:
        yield Note("Months that are not closed can still change.")
    elif latest and month < latest:
        yield Note(f"{month} was never closed, and can still change.")
    else:
        yield Note(f"{month} is not closed, and can still change.", 0, f"`tasklake close {month}` freezes it.")
    if not latest:
        yield from on_zone(options.zone.key) if month else ()
        return
    yield Note(f"Months begin and end in {books['zone']}, the time zone in which they were closed.")
    if month and month > following:
        yield Note(f"Changes to closed months are on the statement of {following}, until a later month is closed.")


def _on_payers(reader: Reader) -> Iterator[Note]:
    terms = reader.runner.row("sharing")
    shared = f"shared ({terms['allocate']})" if terms["allocate"] else "not shared"
    yield Note(f"The payer is {terms['charge_by']}, and cost that has none is {shared}.")
    rows = reader.runner.defined_relation("statement_rows")
    if terms["allocate"] and rows.aggregate("count(*) > 0 and count(payer) = 0").fetchall() == [(True,)]:
        text = f"No task has the payer {terms['charge_by']}, so nothing is shared."
        yield Note(text, UNKNOWN, "Name the payer in the setting `charge_by`.")


def _is_touched(close: Row, options: Options) -> bool:
    return (not options.since or close["ended_at"] > options.since) and (
        not options.until or close["started_at"] < options.until
    )


def _difference(row: Row) -> Note:
    month, live, closed = row["usage_month"], dollars(row["live_usd"]), dollars(row["closed_usd"])
    groups = counted(row["group_count"], "group")
    totals = "" if live == closed else f": it was {closed}, and is now {live}"
    return Note(
        f"{month} is closed, and this report differs from its statement in {groups}{totals}.",
        share_of(row["moved_usd"], row["closed_usd"]),
        f"See `tasklake report statement --month {month}`.",
    )
