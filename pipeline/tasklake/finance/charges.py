"""Each charge with its parts, as the close, the workbook and the page all give them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from rich.console import Console

from tasklake.dates import month_before, month_in_words, month_name_in_words
from tasklake.errors import UsageError
from tasklake.finance.statements import charged, in_month
from tasklake.graph.runner import Row, records_of
from tasklake.pricing.cells import money
from tasklake.render.tables import print_table
from tasklake.reports.notes.closing import standing_closes
from tasklake.reports.notes.note import known_sum
from tasklake.reports.reader import Reader
from tasklake.text import UNKNOWN, printable

ZERO = Decimal(0)
MAX_ROWS = 100_000
COLUMNS = {"root": "root_key", "task": "task_key"}
CAUSES = {
    "usage": "usage was found or redated later",
    "rate": "a rate changed",
    "model": "a model or its location changed",
    "label": "a label changed",
    "parent": "a task moved under another",
    "agent": "an agent changed",
    "status": "a status changed",
    "allocation": "the share of the cost with no payer changed",
    "invoice": "the month's cost changed, so its invoice is shared anew",
    "rounding": "a cent is rounded another way",
}
# A group's value for each dimension of --by. A model is one group, whether or not it had a price.
Key = tuple[Any, ...]


class Correction(NamedTuple):
    usage_month: str
    cause: str
    amount: Decimal

    @property
    def month_in_words(self) -> str:
        return month_name_in_words(self.usage_month)

    @property
    def why(self) -> str:
        return CAUSES[self.cause]


@dataclass
class Charge:
    """What one group is charged for one month, in one currency."""

    month: str
    key: Key
    currency: str
    own: Decimal = ZERO
    share: Decimal = ZERO
    unpriced_tokens: int = 0
    has_usage: bool = False
    has_cost: bool = False
    # Its own usage in dollars, before any rounding or invoice.
    usage_usd: Decimal = ZERO
    _corrections: dict[tuple[str, str], Decimal] = field(default_factory=dict)

    def add(self, part: Row) -> None:
        if part["cause"]:
            place = part["usage_month"], part["cause"]
            self._corrections[place] = self._corrections.get(place, ZERO) + part["amount"]
            return
        self.own += part["amount"]
        self.share += part["share"]
        self.usage_usd += part["usage_usd"]
        self.unpriced_tokens += part["unpriced_tokens"]
        self.has_usage, self.has_cost = True, self.has_cost or part["has_cost"]

    @property
    def corrections(self) -> list[Correction]:
        return [Correction(*place, amount) for place, amount in sorted(self._corrections.items()) if amount]

    @property
    def corrected(self) -> Decimal:
        return sum(self._corrections.values(), ZERO)

    @property
    def usage(self) -> Decimal | None:
        """None where none of it has a price."""
        return None if self.unpriced_tokens > 0 and not self.usage_usd and not self.own else self.own

    @property
    def amount(self) -> Decimal | None:
        is_unknown = self.unpriced_tokens > 0 and not self.has_cost and not self.corrected
        return None if is_unknown else self.own + self.share + self.corrected


def charges_in(parts: Iterable[Row], by: Sequence[str]) -> list[Charge]:
    """From rows of charge_parts.sql, by month. In each, the usage's currency leads, and then the dearest group."""
    charges: dict[tuple[str, Key, str], Charge] = {}
    for part in parts:
        place = part["month"], key_of(by, part["by_group"]), part["currency"]
        charges.setdefault(place, Charge(*place)).add(part)
    kept = [charge for charge in charges.values() if charge.has_usage or charge.corrected]
    leading = {(charge.month, charge.currency) for charge in kept if charge.has_usage}

    def place_of(charge: Charge) -> tuple[Any, ...]:
        period = charge.key[by.index("period")] if "period" in by else 0
        size = (None in charge.key, -(charge.amount or 0), str(charge.key))
        return charge.month, (charge.month, charge.currency) not in leading, charge.currency, period, *size

    return sorted(kept, key=place_of)


def key_of(by: Sequence[str], values: Row) -> Key:
    return tuple(values[COLUMNS.get(each, each.replace("label:", "label_", 1))] for each in by)


def name_of(dimension: str, value: Any) -> str:
    if value is None:
        return f"(no {dimension.removeprefix('label:')})"
    return str(value).rpartition("/tasks/")[2] if dimension in COLUMNS else str(value) or "(empty)"


def totals_of(charges: Iterable[Charge]) -> dict[str, Decimal | None]:
    """By currency. None where no charge is known."""
    totals: dict[str, Decimal | None] = {}
    for charge in charges:
        totals[charge.currency] = known_sum([totals.get(charge.currency), charge.amount])
    return totals


def rows_of(reader: Reader, name: str) -> list[Row]:
    rows = records_of(reader.runner.defined_relation(name).limit(MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise UsageError(
            f"The charges would pass {MAX_ROWS:,} rows. Use `report charges --format csv`, or another --by."
        )
    return rows


class MonthBefore(NamedTuple):
    """What a month's charges are compared with."""

    heading: str
    # That of its usage. Two currencies are never compared.
    currency: str
    parts: list[Row]


def read_month_before(reader: Reader) -> MonthBefore:
    assert reader.options.month
    reader = in_month(reader, month := month_before(reader.options.month))
    close = standing_closes(reader).get(f"{month:%Y-%m}")
    heading = f"{month_in_words(month)}{'' if close else ' (not closed)'}"
    return MonthBefore(heading, currency_of(close), rows_of(reader, "charge_parts"))


def currency_of(close: Row | None) -> str:
    return (close and close["invoice_currency"]) or "USD"


def amounts_in(charges: Iterable[Charge], currency: str) -> dict[Key, Decimal | None]:
    return {charge.key: charge.amount for charge in charges if charge.currency == currency}


def change_of(now: Decimal | None, before: Decimal | None) -> Decimal | None:
    return None if now is None or before is None else now - before


class MonthsCharges(NamedTuple):
    """Each payer's charges for a month, beside those of the month before."""

    payer: str
    currency: str
    charges: list[Charge]
    before: MonthBefore


def read_charges(reader: Reader) -> MonthsCharges:
    reader = in_month(reader.with_options(by=("payer",)), reader.options.month).with_values(is_charging=True)
    currency = currency_of(standing_closes(reader).get(f"{reader.options.month:%Y-%m}"))
    charges = charges_in(rows_of(reader, "charge_parts"), ["payer"])
    return MonthsCharges(reader.row("sharing")["charge_by"], currency, charges, read_month_before(reader))


def print_months_charges(console: Console, month: MonthsCharges) -> None:
    """A payer that has gone since the month before keeps a row, as its fall is a change too."""
    payer, currency, charges, before = month
    earlier = amounts_in(charges_in(before.parts, ["payer"]), before.currency)
    own = {charge.key: charge for charge in charges if charge.currency == currency}
    own |= {key: Charge("", key, currency) for key, amount in earlier.items() if amount and key not in own}
    rows = []
    for charge in [*own.values(), *(each for each in charges if each.currency != currency)]:
        parts = (charge.usage, charge.share, charge.corrected, charge.amount)
        cells = [printable(name_of(payer, *charge.key)), *(charged(each, charge.currency) for each in parts)]
        then = earlier.get(charge.key, ZERO)
        change = change_of(charge.amount, then) if currency == before.currency else None
        signed = UNKNOWN if change is None else ("+" if change > 0 else "") + money(change, currency)
        rows.append([*cells, *([charged(then, before.currency), signed] if charge.currency == currency else ["", ""])])
    headings = [payer.removeprefix("label:"), "usage", "share", "corrections", "charge", before.heading, "change"]
    is_idle = {2: not any(each.share for each in charges), 3: not any(each.corrections for each in charges)}
    is_idle[1] = all(is_idle.values())
    shown = [place for place in range(len(headings)) if not is_idle.get(place)]
    if rows:
        table = [[row[place] for place in shown] for row in rows]
        print_table(console, [headings[place] for place in shown], table, [place > 0 for place in shown])
    corrections = [
        [printable(name_of(payer, *charge.key)), each.month_in_words, money(each.amount, charge.currency), each.why]
        for charge in charges
        for each in charge.corrections
    ]
    if corrections:
        console.print()
        print_table(console, [headings[0], "corrects", "by", "because"], corrections, [False, False, True, False])
