"""The steps from a month's usage in dollars to what is charged for it."""

from decimal import ROUND_HALF_UP, Decimal

from tasklake.finance.cents import CENT
from tasklake.finance.sheets import MONEY, TEXT, Column, Formatted, Table, money_format
from tasklake.finance.summaries import ZERO, rows_of
from tasklake.graph.runner import Row
from tasklake.reports.reader import Reader


def bridge(reader: Reader, close: Row, name: str, usage: Decimal) -> list[Table]:
    """Only a month with an invoice has one. With a filter it gives those tasks' part, and not the whole invoice.

    `usage` is in cents, as the summary shows it.
    """
    if not (currency := close["invoice_currency"]):
        return []
    totals = {row["currency"]: row for row in reader.records("charge_totals")}
    invoiced = totals.get(currency, {}).get("usage_amount") or ZERO
    shares = (row["allocated_usd"] or ZERO for row in rows_of(reader, "statement") if row["line"] == "usage")
    shared = sum(shares, ZERO).quantize(CENT, ROUND_HALF_UP)
    steps = {"Usage, at the rates on the sheet Rates": _money(usage)}
    if shared:
        steps["Share of the cost with no payer"] = _money(shared)
    if currency == "USD":
        steps["Credits, tax and all else on the invoice"] = _money(invoiced - usage - shared)
    elif whole_usage := (close["cost_usd"] or 0) - close["adjustment_usd"]:
        rate = Formatted(close["invoice_amount"] / whole_usage, "#,##0.000000")
        steps[f"Times {currency} per dollar, with credits, tax and all else"] = rate
    steps["These tasks' part of the invoice" if reader.options.is_filtered else "Invoice"] = _money(invoiced, currency)
    for each, total in totals.items():
        if total["correction_amount"]:
            steps[f"Corrections to earlier months, in {each}"] = _money(total["correction_amount"], each)
    steps |= {f"To charge, in {each}": _money(total["amount"] or ZERO, each) for each, total in totals.items()}
    columns = [Column("Step", TEXT, list(steps)), Column("Amount", MONEY, list(steps.values()))]
    return [Table("Invoice", [f"{name}, from usage to the invoice"], columns, has_total=False)]


def _money(amount: Decimal, currency: str = "USD") -> Formatted:
    return Formatted(amount, money_format(currency))
