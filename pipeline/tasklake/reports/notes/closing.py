"""The facts for the notes on closed months, statements and charges, and on Google's bill."""

from collections.abc import Iterator
from decimal import Decimal

from tasklake.dates import GOOGLES_ZONE
from tasklake.graph.runner import Row
from tasklake.pricing.cells import DECIMALS, SIGNS, Invoice, money, rounded
from tasklake.reports.notes.note import Note, notes_on
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader
from tasklake.text import dollars, some_of

MOST_STALE = 3


def on_statements(reader: Reader, name: str) -> Iterator[Note]:
    """For every report that reads a statement's lines."""
    options, closes = reader.options, standing_closes(reader)
    totals = reader.row("focus_totals" if name == "focus" else "statement_totals")
    month = f"{options.month:%Y-%m}" if options.month else None
    if name == "charges":
        yield from _on_charges(reader, closes, totals)
    elif name in ("statement", "focus"):
        is_shared = options.is_filtered and reader.row("sharing")["is_asked_shared"]
        cost, is_dated = (
            _cost_of(totals) + (", before shared cost" if is_shared else ""),
            options.since or options.until,
        )
        dates = is_dated and not month and options.describe_dates()
        facts = {"month": options.month, "state": "closed" if month in closes else "open", "zone": options.zone.key}
        yield from notes_on("statement_totals", facts, cost=cost, dates=dates, is_everything=not is_dated)
    if name == "focus":
        yield from notes_on("focus_totals", totals, lacks_account=not options.parameters()["billing_account"])
    else:
        yield from notes_on("frozen_prices", totals)
    if month and month in closes:
        yield from notes_on("close", closes[month])
        for text in () if options.is_filtered else closes[month]["notes"] or ():  # They speak of every team's spend.
            yield from notes_on("note_of_close", text=text)
    else:
        yield from _on_open_months(reader, month)
    if name != "focus" and ((sharing := reader.row("sharing"))["is_asked_shared"] or name == "charges"):
        rows = reader.runner.defined_relation("statement_rows")
        has_no_payer = sharing["allocate"] and rows.aggregate("count(*) > 0 and count(payer) = 0").fetchall() == [
            (True,)
        ]
        yield from notes_on("sharing", sharing, is_unshared=not sharing["allocate"], has_no_payer=has_no_payer)


def standing_closes(reader: Reader) -> dict[str, Row]:
    return {row["month"]: row for row in reader.records("standing_closes")}


def cautions_of(reader: Reader) -> list[str]:
    """What a file must say first, so that it does not pass for final."""
    month = reader.options.month
    is_open = month and f"{month:%Y-%m}" not in standing_closes(reader)
    notes = (*notes_on("open_month", month=is_open and month), *on_stale_sources(reader.records("stale_sources")))
    return [note.text for note in notes]


def sources_behind(rows: list[Row], value: str | None) -> list[Row]:
    """Those rows of stale_sources.sql that have tasks with this value of the label, or all of them."""
    return [row for row in rows if value is None or value in (row["label_values"] or ())]


def on_stale_sources(rows: list[Row]) -> Iterator[Note]:
    for row in rows[:MOST_STALE]:
        yield from notes_on("stale_sources", row, is_unseen=not row["watched_until"])
    yield from notes_on("more_stale_sources", projects=[row["project"] for row in rows[MOST_STALE:]])


def on_lost_months(reader: Reader) -> list[Note]:
    """What is lost of each closed month up to the reader's, and how to go on."""
    rows = reader.records("lost_closes")
    return [
        note
        for row in rows
        for note in notes_on("lost_closes", row, part="lines" if row["has_lost_lines"] else "labels")
    ]


def on_differences(reader: Reader, is_explaining: bool = True, with_totals: bool = True) -> Iterator[Note]:
    """Where `report cost`, which is live, differs from a closed month."""
    options = reader.options
    is_dated = options.since or options.until or "period" in options.by
    if not reader.manifest.log_files("log_closes") or not (is_explaining or is_dated):
        return
    if not (closes := [close for close in reader.records("standing_closes") if _is_touched(close, options)]):
        return
    for close in closes:
        if options.month and close["month"] == f"{options.month:%Y-%m}" and close["started_at"] != options.since:
            yield from notes_on("other_hours", close)
    # With no month, the dates choose lines by when their spend fell, whichever statement holds them.
    by_dates = reader.with_options(month=None)
    yield from (lost := on_lost_months(by_dates)[:1])
    for row in () if lost else by_dates.records("cost_differences"):
        live, closed = dollars(row["live_usd"]), dollars(row["closed_usd"])
        yield from notes_on(
            "cost_differences",
            row,
            totals=f": it was {closed}, and is now {live}" if with_totals and live != closed else "",
        )


def on_zone(zone: str, first_step: str = "") -> Iterator[Note]:
    """For a lake whose zone is not fixed yet, or has just been."""
    return notes_on("zone", is_other=zone not in (GOOGLES_ZONE, "US/Pacific"), first_step=first_step)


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


def usage_of(close: Row) -> Decimal:
    """The month's own cost, without adjustments."""
    return Decimal((close["cost_usd"] or 0) - close["adjustment_usd"])


def invoice_compared(close: Row) -> str:
    """How a close's invoice compares with the month's own usage, in a sentence."""
    amount, currency = close["invoice_amount"], close["invoice_currency"]
    usage = usage_of(close)
    start = f"The invoice of {invoice_of(close)} is"
    if currency != "USD" and usage:
        return f"{start} {amount / usage:,.4f} {currency} for each dollar of the month's usage, {dollars(usage)}."
    if not (difference := amount - round(usage, 2)):
        return f"{start} the same as the month's usage."
    side, share = "above" if difference > 0 else "below", abs(difference) / usage
    return f"{start} {dollars(abs(difference))} ({share:.1%}) {side} the month's usage, {dollars(usage)}."


def _cost_of(total: Row) -> str:
    cost = "an unknown cost" if total["cost_usd"] is None else dollars(total["cost_usd"])
    adjustments = f", with {dollars(total['adjustment_usd'])} of adjustments" if total["adjustment_usd"] else ""
    return f"{cost} for {total['tokens']:,} tokens{adjustments}"


def _on_charges(reader: Reader, closes: dict[str, Row], totals: Row) -> Iterator[Note]:
    options, amounts, sums = reader.options, [], reader.records("charge_totals")
    for row in sums:
        amount = "an unknown amount" if row["amount"] is None else money(row["amount"], row["currency"])
        corrections = money(row["correction_amount"], row["currency"])
        if row["correction_amount"]:
            amount += f" (with {corrections} of corrections)" if row["usage_amount"] else " of corrections"
        amounts.append(amount)
    asked = [close for close in closes.values() if _is_touched(close, options)]
    invoiced = [close for close in asked if invoice_of(close) and not options.is_filtered]
    open_months = totals["open_months"] and not options.month and f"{some_of(totals['open_months'])} open"
    yield from notes_on(
        "charge_totals",
        months=_months(options),
        state=open_months or ("closed" if asked else "open"),
        zone=options.zone.key,
        amounts=" and ".join(amounts) or "none",
        has_more_corrections=invoiced and any(row["correction_amount"] for row in sums),
    )
    for close in invoiced:
        yield from notes_on("invoice", close, comparison=invoice_compared(close))


def _months(options: Options) -> str:
    first = options.since and f"{options.since.astimezone(options.zone):%Y-%m}"
    end = options.until and options.until.astimezone(options.zone)
    last = end and (f"{end.year}-{end.month - 1:02}" if end.month > 1 else f"{end.year - 1}-12")
    if first and last:
        return first if first == last else f"{first} through {last}"
    return f"{first} and later" if first else f"{last} and earlier" if last else "all months"


def _on_open_months(reader: Reader, month: str | None) -> Iterator[Note]:
    books = reader.row("books")
    latest = books["latest_month"]
    was_passed, is_past_next = month and latest and month < latest, month and latest and month > books["next_month"]
    facts = {"month": month, "has_no_month": not month, "can_close": month and not was_passed}
    yield from notes_on("books", books | facts, was_passed=was_passed, is_past_next=is_past_next)
    if month and not latest:
        yield from on_zone(reader.options.zone.key)


def _is_touched(close: Row, options: Options) -> bool:
    return (not options.since or close["ended_at"] > options.since) and (
        not options.until or close["started_at"] < options.until
    )


def billed_invoice(reader: Reader) -> tuple[Invoice | None, list[Note]]:
    """The tasks' own usage at the bill's net rates. Where the bill does not tell, the first note says why."""
    row = reader.row("bill_invoice")
    rate = Decimal(str(row["units_per_dollar"] or 1))
    # Other dollars have the same sign, but another rate.
    codes = {SIGNS.get(each, "USD" if each == "$" and rate == 1 else each.upper()) for each in row["currencies"] or "$"}
    currency = codes.pop()
    if codes or currency not in DECIMALS or row["uncounted_models"]:
        return None, list(notes_on("no_invoice", row, lacks_currency=not row["uncounted_models"]))
    invoice, rest = (rounded(row[name] * rate, currency) for name in ("tasks_usd", "rest_usd"))
    return invoice, list(notes_on("bill_invoice", row, invoice=str(invoice), rest=rest.amount and str(rest)))


def on_bill(reader: Reader, cost: Decimal | None) -> Iterator[Note]:
    rows, row, month = reader.records("reconcile"), reader.row("bill_facts"), f"{reader.options.month:%Y-%m}"
    billed, quantity, rate = (
        _sum(rows, f"{name}_usd") for name in ("billed", "quantity_difference", "rate_difference")
    )
    live, net, moved, rates = cost or Decimal(0), row["net_usd"], row["introductory_usd"] or 0, row["exchange_rates"]
    rest, left_out, stated = billed - live - quantity - rate, row["left_out"] or [], row["stated_totals"] or []
    is_stated = any(abs(each - ours) <= row["rounding_usd"] for each in stated for ours in (net, row["before_tax_usd"]))
    is_converted = row["currencies"] or rates != [1]
    lacked = [each for each in rows if each["project"]]
    return notes_on(
        "bill_facts",
        row | _beside_close(reader, standing_closes(reader).get(month), live),
        month=month,
        has_cost=cost is not None,
        has_no_cost=cost is None,
        cost_usd=cost,
        billed_usd=billed,
        difference_usd=billed - live,
        quantity_difference_usd=quantity,
        rate_difference_usd=rate,
        unsplit=f", with {dollars(rest)} that can't be split" if rest else "",
        gross_usd=row["compared_usd"] + moved,
        credits_usd=row["compared_credits_usd"] - moved,
        left_out="; ".join(map(_left_out, left_out)),
        left_out_usd=_sum(left_out, "billed_usd") + _sum(left_out, "credits_usd"),
        stated_usd=not is_stated and max(stated, default=None),
        misstated_usd=max(stated, default=0) - net,
        exchange_rate=is_converted
        and " to ".join(dict.fromkeys(f"{each.normalize():f}" for each in (rates[0], rates[-1]))),
        currencies=row["currencies"] or ["its currency"],
        missing_share=(row["missing_days"] or 0) / 30,
        grounding_usd=_sum([each for each in rows if each["token_kind"] == "other"], "cost_usd"),
        unpriced_tokens=_sum(rows, "unpriced_tokens"),
        lacked_projects=[each["project"] for each in sorted(lacked, key=lambda each: -each["billed_usd"])],
        lacked_usd=_sum(lacked, "billed_usd"),
    )


def _beside_close(reader: Reader, close: Row | None, live: Decimal) -> Row:
    if not close:
        return {"closed_at": "", "why_not_closed": None}
    closed = usage_of(close)
    causes = [f"it was closed in {close['tz']}, not Pacific time"] if close["tz"] != reader.options.zone.key else []
    causes += ["this is a what-if"] if reader.snapshot.what_if else []
    why = dollars(closed) != dollars(live) and (", and ".join(causes) or "spend or rates have changed since")
    amounts = {"closed_usd": closed, "live_usd": live, "moved_usd": live - closed}
    return amounts | {"closed_at": f" (closed at {dollars(closed)})", "why_not_closed": why}


def _left_out(part: Row) -> str:
    names = f" ({some_of(part['names'])})" if part["names"] else ""
    credits = f" with credits of {dollars(part['credits_usd'])}" if part["credits_usd"] else ""
    return f"{part['reason']} {dollars(part['billed_usd'])}{names}{credits}"


def _sum(rows: list[Row], column: str) -> Decimal:
    return Decimal(sum(row[column] or 0 for row in rows))
