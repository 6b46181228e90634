"""Values as people read them, and keeping numbers exact on their way out."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any

import duckdb

from tasklake.graph.sql_text import identifier
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, share_of
from tasklake.text import UNKNOWN, dollars, printable

Relation = duckdb.DuckDBPyRelation
MARKS = {
    "?": "its own spend is unknown",
    "*": "may include other tasks' spend",
    "^": "may be too low",
    "~": "estimated, without cached input",
    "+": "plus unpriced tokens",
}


def converted(relation: Relation, convert: Callable[[str, str], str]) -> Relation:
    """Each column as the expression that `convert` makes of it and of its type, under its own name."""
    columns = enumerate(zip(_unique(relation.columns), relation.types, strict=True), 1)
    return relation.select(
        ", ".join(f"{convert(f'#{n}', str(kind))} as {identifier(name)}" for n, (name, kind) in columns)
    )


def with_exact_counts(relation: Relation) -> Relation:
    """A sum of counts is a HUGEINT, which Parquet and pandas would turn into a float. Past 64 bits, this fails."""
    return converted(relation, lambda column, kind: f"{column}::bigint" if kind.endswith("HUGEINT") else column)


def as_cell(column: str, kind: str) -> str:
    """For a format with no maps. DuckDB's own text of one can't be parsed."""
    return f"to_json({column})" if kind == "MAP(VARCHAR, VARCHAR)" else column


def trimmed(number: Decimal) -> Decimal:
    """The same value without trailing zeros. `normalize` would round it, and write 100 as 1E+2."""
    text = f"{number:f}"
    return Decimal(text.rstrip("0").rstrip(".") if "." in text else text)


def _unique(names: list[str]) -> list[str]:
    """A join can give two columns one name, and a JSON object would keep only the last."""
    taken: dict[str, str] = {}
    for name in names:
        candidates = (f"{name}_{number}" if number else name for number in range(len(names) + 1))
        chosen = next(each for each in candidates if each.lower() not in taken)
        taken[chosen.lower()] = chosen
    return list(taken.values())


def signed_dollars(change: Decimal | None) -> str:
    return f"+{dollars(change)}" if change is not None and change >= Decimal("0.005") else dollars(change)


def own_tokens(row: dict[str, Any]) -> str:
    """The own tokens in a row of spend-per-subtask, with a mark where they are in doubt."""
    mark = {"includes_unreported": "*", "outdated_ledger": "^"}.get(row["spend_source"], "")
    return "?" if row["own_tokens"] is None else f"{row['own_tokens']:,}{mark}"


def marked_cost(row: dict[str, Any], prefix: str = "") -> str:
    """A row's cost: ~ if 1% of it or more is estimated, + if 1% of its tokens or more are unpriced.

    A part whose size the row does not give counts as large.
    """
    cost, basis = row[f"{prefix}cost_usd"], row.get(f"{prefix}cost_basis")
    unpriced = row.get(f"{prefix}unpriced_tokens") or 0
    if cost is None:
        return "unpriced" if basis or unpriced else UNKNOWN
    estimated = row.get(f"{prefix}estimated_usd", cost if basis in ("estimated", "mixed") else 0) or 0
    is_estimated = share_of(estimated, cost) >= LEAST_WARNED_SHARE
    is_partial = share_of(unpriced, row.get(f"{prefix}tokens")) >= LEAST_WARNED_SHARE
    return f"{'~' if is_estimated else ''}{dollars(cost)}{'+' if is_partial else ''}"


def legend_of(cells: Iterable[object]) -> str:
    """What the marks on these figures mean."""
    used = "".join(map(str, cells))
    return "; ".join(f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in used)


def subtree_cost(row: dict[str, Any]) -> str:
    """The cost in a row of spend-per-subtask."""
    return marked_cost(row, "subtree_")


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}"


def duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if abs(seconds) >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.2g} s" if 0.001 <= abs(seconds) < 10 else f"{seconds:.0f} s"


def plain(value: Any) -> str:
    """A value of a user's query, unrounded."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{trimmed(value):f}" if isinstance(value, Decimal) else printable(str(value))


def readable(column: str, value: Any) -> str:
    """A value of a report, whose column's name tells its unit."""
    if value is None:
        return UNKNOWN
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, Decimal | float) and math.isfinite(value):
        if column.endswith("_usd"):
            return dollars(value)
        if isinstance(value, Decimal) and column.endswith("_rate"):
            return f"${value:,.4f}"  # A price. A rate of success or failure is a float.
        return duration(float(value)) if column.endswith("_seconds") else percent(float(value))
    return printable(str(value).rpartition("/tasks/")[2] if column.endswith("_key") else str(value))
