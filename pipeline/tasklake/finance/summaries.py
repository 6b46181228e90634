"""A month's statement and charges by group, as its workbook sets them side by side."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from tasklake.errors import UsageError
from tasklake.finance.statements import LostMonthError, closes_of, in_month
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row, records_of
from tasklake.reports.notes.note import known_sum
from tasklake.reports.reader import Reader

MAX_GROUPS = 50_000
COLUMNS = {"root": "root_key", "task": "task_key"}
# A group's value for each dimension of --by. A model is one group, whether or not it had a price.
Key = tuple[Any, ...]
# For each currency, what each group is charged. None where that is not known.
Charges = dict[str, dict[Key, Decimal | None]]


class Group(NamedTuple):
    """The columns of statement_groups.sql and statement_details.sql."""

    usage: Decimal = Decimal(0)
    adjustments: Decimal = Decimal(0)
    allocated: Decimal = Decimal(0)
    tokens: int = 0
    unpriced_tokens: int = 0
    usage_usd: Decimal | None = None
    usage_share_usd: Decimal = Decimal(0)

    @property
    def is_unknown(self) -> bool:
        """None of its usage has a price, so its cost is not 0 but unknown."""
        return self.unpriced_tokens > 0 and self.usage_usd is None

    @property
    def total(self) -> Decimal:
        return self.usage + self.adjustments

    @property
    def after_allocation(self) -> Decimal:
        return self.total + self.allocated


def group_of(row: Row) -> Group:
    return Group(**{name: row[name] for name in Group._fields if name in row})


def summarise(reader: Reader) -> dict[Key, Group]:
    return {key_of(reader.options.by, row["by_group"]): group_of(row) for row in rows_of(reader, "statement_groups")}


def charges_of(reader: Reader) -> Charges:
    """In the order of `charge_totals`, which leads with the month's own currency."""
    charges: Charges = {total["currency"]: {} for total in reader.records("charge_totals")}
    for row in rows_of(reader, "charges"):
        amounts, key = charges[row["currency"]], key_of(reader.options.by, row)
        amounts[key] = known_sum([amounts.get(key), row["amount"]])
    return charges


def key_of(by: Sequence[str], values: Row) -> Key:
    return tuple(values[COLUMNS.get(each, each.replace("label:", "label_", 1))] for each in by)


def rows_of(reader: Reader, name: str) -> list[Row]:
    rows = records_of(reader.runner.relation(name).limit(MAX_GROUPS + 1))
    if len(rows) > MAX_GROUPS:
        raise UsageError(f"A sheet of the workbook would pass {MAX_GROUPS:,} rows. Use --format csv, or another --by.")
    return rows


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
