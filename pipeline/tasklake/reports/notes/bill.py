"""What `report reconcile` says: the difference, and then what the bill leaves open."""

from collections.abc import Iterator
from decimal import Decimal

from tasklake.graph.runner import Row
from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import UNKNOWN, Note, Total, share_of
from tasklake.text import dollars, some_of

# The note for each fact of bill_facts that is true.
GAPS = {
    "lacks_month": Note("The file names no month, so it is taken to be this one.", UNKNOWN, "Keep its file name."),
    "lacks_project": Note("The file names no project, so it may hold others' use.", UNKNOWN, "Filter it by project."),
    "lacks_currency": Note("The file names no currency. Its amounts are taken as US dollars."),
    "lacks_tokens": Note("Where the file counts no tokens, the rate and the parts of the difference are unknown."),
    "lacks_credits": Note("The file has no column for credits, so they are unknown."),
    "takes_negatives_as_credits": Note("The file has no Credit type, so its negative lines are taken as credits."),
    "is_order_assumed": Note("The file's dates could have the day or the month first. They are read to fit the month."),
    "is_in_cents": Note("The file's costs are rounded to cents, which makes the rates of small lines rough."),
    "is_amount_shortened": Note("A spreadsheet has shortened some token counts, as in 1.23457E+11, so they are rough."),
}


def on_bill(about: About) -> Iterator[Note]:
    if "bill" not in about.options.own:
        return
    rows, facts, month = (
        about.reader.records("reconcile"),
        about.reader.runner.row("bill_facts"),
        f"{about.options.month:%Y-%m}",
    )
    billed, cost = _sum(rows, "billed_usd"), about.total["cost_usd"]
    close = next((each for each in about.reader.records("standing_closes") if each["month"] == month), None)
    closed = _sum([close], "cost_usd") - _sum([close], "adjustment_usd") if close else None
    yield _answer(month, rows, cost, closed)
    if close:
        yield from _on_close(about, close, closed or Decimal(0), cost or Decimal(0))
    yield from _on_totals(facts)
    yield from _on_reading(facts)
    yield from _on_matches(facts, billed)
    if grounding := _sum([row for row in rows if row["token_kind"] == "other"], "cost_usd"):
        yield Note(f'The lake\'s {dollars(grounding)} for grounding is under each model as "other", not under its SKU.')
    if any(row["unpriced_tokens"] for row in rows):
        yield Note("Where tokens are unpriced, cost_usd is unknown or too low, and the difference is not split.")
    yield Note("The bill also holds Vertex AI use that no task made, which shows as a difference in quantity.")


def _answer(month: str, rows: list[Row], cost: Decimal | None, closed: Decimal | None) -> Total:
    billed = _sum(rows, "billed_usd")
    start = f"Billed for {month} (Pacific time): {dollars(billed)}"
    if cost is None:
        return Total(f"{start}. The lake has no priced spend in that month to compare it with.")
    quantity, rate = _sum(rows, "quantity_difference_usd"), _sum(rows, "rate_difference_usd")
    unsplit = f", with {dollars(rest)} that can't be split" if (rest := billed - cost - quantity - rate) else ""
    lakes = dollars(cost) + ("" if closed is None else f" (closed at {dollars(closed)})")
    return Total(
        f"{start}, against the lake's {lakes}. The difference is {dollars(billed - cost)}: "
        f"{dollars(quantity)} of quantity and {dollars(rate)} of rate{unsplit}."
    )


def _on_close(about: About, close: Row, closed: Decimal, cost: Decimal) -> Iterator[Note]:
    if dollars(closed) == dollars(cost):
        return
    causes = [f"it was closed in {close['tz']}, not Pacific time"] if close["tz"] != about.options.zone.key else []
    causes += ["this is a what-if"] if about.reader.terms.what_if else []
    why = ", and ".join(causes) or "spend or rates have changed since"
    text = f"The closed total of {dollars(closed)} is not the {dollars(cost)} here, as {why}."
    yield Note(text, share_of(cost - closed, closed))


def _on_totals(facts: Row) -> Iterator[Note]:
    net, moved = facts["net_usd"], facts["introductory_usd"] or 0
    compared, credits = facts["compared_usd"] + moved, facts["compared_credits_usd"] - moved
    yield Note(
        f"The bill comes to {dollars(net)}. Compared here: {dollars(compared)} before credits of {dollars(credits)}."
    )
    if moved:
        models = some_of(sorted(facts["introductory_models"]))
        yield Note(f"Introductory credits of {dollars(moved)} count as part of the rate: {models}.")
    if parts := facts["left_out"]:
        total = _sum(parts, "billed_usd") + _sum(parts, "credits_usd")
        yield Note(f"Left out, {dollars(total)} in all: {'; '.join(map(_left_out, parts))}.")
    stated = facts["stated_totals"] or []
    if stated and all(
        abs(each - ours) > facts["rounding_usd"] for each in stated for ours in (net, facts["before_tax_usd"])
    ):
        text = f"The file's own total is {dollars(max(stated))}, but its lines add up to {dollars(net)}."
        yield Note(text, share_of(max(stated) - net, compared), "Download it again.")


def _left_out(part: Row) -> str:
    names = f" ({some_of(part['names'])})" if part["names"] else ""
    credits = f" with credits of {dollars(part['credits_usd'])}" if part["credits_usd"] else ""
    return f"{part['reason']} {dollars(part['billed_usd'])}{names}{credits}"


def _on_reading(facts: Row) -> Iterator[Note]:
    rates = facts["exchange_rates"]
    if facts["currencies"] or rates != [1]:
        rate = " to ".join(dict.fromkeys(f"{each.normalize():f}" for each in (rates[0], rates[-1])))
        currencies = some_of(sorted(facts["currencies"] or ["its currency"]))
        yield Note(f"Converted from {currencies} at the bill's own rate of {rate} to the US dollar.")
    if days := facts["missing_days"]:
        text = f"The bill's lines run only from {facts['first_day']} to {facts['last_day']}, not the whole month."
        yield Note(text, days / 30, "Download the whole month.")
    if later := facts["invoiced_later_usd"]:
        yield Note(f"{dollars(later)} of the month's use is on another month's invoice, and is counted here.")
    yield from (note for fact, note in GAPS.items() if facts[fact])


def _on_matches(facts: Row, billed: Decimal) -> Iterator[Note]:
    if pair := facts["assumed_project"]:
        text = f"The bill's project {pair[0]} is taken to be the lake's {pair[1]}, spelt another way."
        yield Note(text, UNKNOWN, "Say which is meant with --bill-project.")
    if projects := facts["unbilled_projects"]:
        text = f"The bill charges nothing for Vertex AI or Claude to {some_of(projects)}."
        yield Note(text, UNKNOWN, "If it spells a project another way, use --bill-project.")
    if models := facts["uncredited_models"]:
        text = f"Billed at about twice the introductory rate, with no credit in the file: {some_of(sorted(models))}."
        yield Note(text, UNKNOWN, "Give a bill with its credits.")
    if amount := facts["other_tiers_usd"]:
        text = f"{dollars(amount)} is billed under Priority, batch or other SKUs that don't have the standard rate."
        yield Note(text, share_of(amount, billed))
    if models := facts["sharing_models"]:
        yield Note(
            f"One SKU covers several models, so it is shared out by the lake's tokens: {some_of(sorted(models))}."
        )
    if amount := facts["unmatched_usd"]:
        yield Note(f"{dollars(amount)} is billed under SKUs that match no model. Their rows have a sku and no model.")


def _sum(rows: list[Row], column: str) -> Decimal:
    return Decimal(sum(row[column] or 0 for row in rows))
