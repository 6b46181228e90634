"""A month's statement and charges by group, in cents that add up both across and down."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from tasklake.errors import UsageError
from tasklake.finance.statements import LostMonthError, closes_of, in_month
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row, records_of
from tasklake.reports.notes.note import known_sum
from tasklake.reports.reader import Reader

CENT = Decimal("0.01")
MAX_GROUPS = 50_000
ZERO = Decimal(0)
USD = ("usage_usd", "adjustment_usd")
COLUMNS = {"root": "root_key", "task": "task_key"}
# A group's value for each dimension of --by. A model is one group, whether or not it had a price.
Key = tuple[Any, ...]
# For each currency, what each group is charged. None where that is not known.
Charges = dict[str, dict[Key, Decimal | None]]


def to_cents(amounts: Sequence[Decimal | None], total: Decimal | None = None) -> list[Decimal]:
    """Each amount in whole cents, so that they add up to `total`, or else to their rounded sum. None counts as 0.

    All are rounded down, and the cents that are then missing go to those that lost most. An amount of 0 gets none.
    """
    exact = [amount or Decimal(0) for amount in amounts]
    total = sum(exact, Decimal(0)).quantize(CENT, ROUND_HALF_UP) if total is None else total
    cents = [amount.quantize(CENT, ROUND_FLOOR) for amount in exact]
    takers = sorted((n for n, amount in enumerate(exact) if amount), key=lambda n: cents[n] - exact[n])
    each, extra = divmod(int((total - sum(cents)) / CENT), len(takers) or 1)
    for rank, n in enumerate(takers):
        cents[n] += (each + (rank < extra)) * CENT
    return cents


@dataclass
class Group:
    usage: Decimal = ZERO
    adjustments: Decimal = ZERO
    allocated: Decimal = ZERO
    tokens: int = 0
    unpriced_tokens: int = 0
    # None of its usage has a price, so its cost is not 0 but unknown.
    is_unknown: bool = False

    @property
    def total(self) -> Decimal:
        return self.usage + self.adjustments

    @property
    def after_allocation(self) -> Decimal:
        return self.total + self.allocated


def summarise(reader: Reader) -> dict[Key, Group]:
    """By the reader's --by: periods in order, and then the dearest group first and the unlabelled last."""
    by = reader.options.by
    sums = {
        key: _sums(rows) for key, rows in grouped(rows_of(reader, "statement"), lambda row: key_of(by, row)).items()
    }
    label = next((place for place, each in enumerate(by) if each.startswith("label:") or each == "payer"), None)

    def rank(key: Key) -> tuple[Any, ...]:
        period, cost = key[by.index("period")] if "period" in by else 0, known_sum(sums[key][name] for name in USD)
        return (
            period,
            label is not None and key[label] is None,
            cost is None,
            -(cost or 0),
            -sums[key]["tokens"],
            str(key),
        )

    keys = sorted(sums, key=rank)
    groups = dict(zip(keys, in_cents([sums[key] for key in keys]), strict=True))
    payers = ("payer", reader.row("sharing")["charge_by"])
    payer = next((place for place, each in enumerate(by) if each in payers), label)
    _allocate(groups, {key: sums[key]["allocated_usd"] for key in keys}, payer)
    return groups


def in_cents(rows: Sequence[Row]) -> list[Group]:
    columns = [[row[name] for row in rows] for name in USD]
    usage, adjustments = map(to_cents, columns, to_cents([known_sum(column) for column in columns]))
    return [
        Group(used, adjusted, ZERO, row["tokens"], row["unpriced_tokens"], _is_unknown(row))
        for row, used, adjusted in zip(rows, usage, adjustments, strict=True)
    ]


def charges_of(reader: Reader) -> Charges:
    """In the order of `charge_totals`, which leads with the month's own currency."""
    by, rows = reader.options.by, grouped(rows_of(reader, "charges"), lambda row: row["currency"])
    return {
        total["currency"]: {
            key: known_sum(row["amount"] for row in same)
            for key, same in grouped(rows[total["currency"]], lambda row: key_of(by, row)).items()
        }
        for total in reader.records("charge_totals")
    }


def key_of(by: Sequence[str], values: Row) -> Key:
    return tuple(values[COLUMNS.get(each, each.replace("label:", "label_", 1))] for each in by)


def rows_of(reader: Reader, name: str) -> list[Row]:
    rows = records_of(reader.runner.relation(name).limit(MAX_GROUPS + 1))
    if len(rows) > MAX_GROUPS:
        raise UsageError(f"A sheet of the workbook would pass {MAX_GROUPS:,} rows. Use --format csv, or another --by.")
    return rows


def grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _sums(rows: list[Row]) -> Row:
    usage, adjustments = ([row for row in rows if row["line"] == line] for line in ("usage", "adjustment"))
    unpriced, unpriced_later = (sum(row["unpriced_tokens"] for row in each) for each in (usage, adjustments))
    return {
        "usage_usd": known_sum(row["cost_usd"] for row in usage),
        "adjustment_usd": known_sum(row["cost_usd"] for row in adjustments),
        "allocated_usd": known_sum(row["allocated_usd"] for row in rows),
        "tokens": sum(row["tokens"] for row in rows),
        # Pricing an earlier month's tokens must not hide this month's unpriced ones.
        "unpriced_tokens": unpriced + max(unpriced_later, 0),
    }


def _is_unknown(row: Row) -> bool:
    return row["unpriced_tokens"] > 0 and row["usage_usd"] is None


def _allocate(groups: dict[Key, Group], shares: dict[Key, Decimal | None], label: int | None) -> None:
    """A group that gives all its cost away gives it as it is shown, so that no cent is left there."""
    givers = {key for key, share in shares.items() if share and label is not None and key[label] is None}
    givers = {key for key in givers if abs(groups[key].total + (shares[key] or 0)) < Decimal("0.02")}
    takers = [key for key in groups if key not in givers]
    pool = sum((groups[key].total for key in givers), sum(to_cents(list(shares.values())), ZERO))
    for key in givers:
        groups[key].allocated = -groups[key].total
    for key, share in zip(takers, to_cents([shares[key] for key in takers], pool), strict=True):
        groups[key].allocated = share


class Replaced(NamedTuple):
    sentence: str
    # None where its lines are lost.
    charges: Charges | None


def replaced_close(reader: Reader, sources: Row) -> Replaced | None:
    earlier = [close for close in closes_of(reader, f"{reader.options.month:%Y-%m}") if close["reopened_at"]]
    if not earlier:
        return None
    close = earlier[-1]
    sentence = (
        f"This {'replaces' if sources['closed_at'] else 'will replace'} the close of "
        f"{close['closed_at']:%Y-%m-%d %H:%M %Z} (run {close['run_number']}), "
        f"which was reopened on {close['reopened_at']:%Y-%m-%d}."
    )
    # The tables hold only the closes that stand, so these two are worked out from the log as it was.
    then = reader.with_values(last_run=close["run_number"])
    for table in ("closes", "closed_lines"):
        then = then.with_rows(table, f"select {GRAPH[table].select_list} from ({then.runner.query(table)})")
    try:
        then = in_month(then, reader.options.month)
    except LostMonthError:
        return Replaced(f"{sentence} Its lines are lost, so the two can't be compared.", None)
    return Replaced(sentence, charges_of(then))
