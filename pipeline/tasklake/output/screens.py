"""What each report shows as a table: its leading rows and columns, and a line on what is left out."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from tasklake.lake.database import records_of
from tasklake.output.bars import print_bars
from tasklake.output.cells import MARKS, plain, readable
from tasklake.output.columns import Relation, converted
from tasklake.output.tables import Row, is_number, print_table
from tasklake.output.trees import print_trees
from tasklake.reports.catalog import REPORTS, Report
from tasklake.reports.reader import Reader
from tasklake.text import counted
from tasklake_sql import read_sql

MOST_ROWS, MOST_PERIODS, MOST_TREES, MOST_ROWS_IN_TREES = 40, 35, 10, 150
SEE_ALL = "Use --limit N for more, or --format csv for all."
SECOND_PARTS = {"time-in-status": "waiting-tasks", "goals": "verifier-failures"}
_COST_DETAILS = (
    "priced_as metered_tokens estimated_tokens assumed_model_tokens backlog_tokens input_tokens cached_tokens "
    "output_tokens tool_use_tokens"
)
HIDDEN_COLUMNS = {
    "cost": _COST_DETAILS,
    "spend-over-time": f"{_COST_DETAILS} metered_usd estimated_usd",
    "time-in-status": "longest_current_task_key",
    "waiting-tasks": "task_key observed_at waiting_since",
    "budgets": "task_key agent tool_call_limit tool_calls_spent wall_clock_limit_seconds wall_clock_seconds "
    "is_wall_clock_exact highest_share ran_out_at token_limit",
    "goals": "goal_count tokens cost_basis unpriced_tokens dropped_count unverifiable_count",
}


def print_report(
    console: Console, reader: Reader, report: Report, limit: int | None, most_trees: int = MOST_TREES
) -> None:
    if report.name == "spend-per-subtask":
        _print_spend(console, reader, report, limit, most_trees)
    elif report.has_calendar and limit is None:
        _print_last_periods(console, reader, report)
    else:
        _print_leading_rows(console, reader, report, limit)
    if second := SECOND_PARTS.get(report.name):
        console.print(Text(f"\n{REPORTS[second].question} (report {second})", "bold"), soft_wrap=True)
        _print_leading_rows(console, reader, REPORTS[second], 10)


def print_query(console: Console, relation: Relation, limit: int | None) -> None:
    shown = 5 * MOST_ROWS if limit is None else limit
    rows = records_of(converted(relation, lambda column, kind: column).limit(shown + 1))
    if relation.columns == ["explain_key", "explain_value"]:
        console.print(Text("\n".join(row["explain_value"] for row in rows)), soft_wrap=True)
        return
    names = list(rows[0]) if rows else relation.columns
    print_table(console, names, [[plain(row[name]) for name in names] for row in rows[:shown]], _numeric(names, rows))
    if len(rows) > shown and limit is None:
        _remark(console, f"The first {shown} rows. {SEE_ALL}")


def _print_spend(console: Console, reader: Reader, report: Report, limit: int | None, most_trees: int) -> None:
    if limit is not None:
        _print_rows(console, report, records_of(reader.report(report, limit)))
        return
    groups = reader.dearest_rows(most_trees + 1)
    room = MOST_ROWS_IN_TREES // min(len(groups) or 1, most_trees)
    rows = [row for group in groups[:most_trees] for row in group if row["rank"] <= room]
    _print_rows(console, report, rows)
    if hidden := sum(group[0]["row_count"] for group in groups[:most_trees]) - len(rows):
        _remark(console, f"These trees have {counted(hidden, 'cheaper task')} more. Use --root ID for one tree.")
    if len(groups) > most_trees:
        _remark(console, f"The {most_trees} dearest trees. {SEE_ALL}")


def _print_last_periods(console: Console, reader: Reader, report: Report) -> None:
    rows = records_of(reader.report(report))
    periods = [list(group) for _, group in groupby(rows, key=lambda row: str(row["period"]))]
    shown = periods if reader.options.since else periods[-MOST_PERIODS:]
    _print_rows(console, report, [row for period in shown for row in period])
    if len(shown) < len(periods):
        _remark(console, f"The last {len(shown)} of {len(periods):,} periods. Use --since or --grain for others.")


def _print_leading_rows(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    rows = records_of(reader.report(report, MOST_ROWS + 1 if limit is None else limit))
    is_cut = limit is None and len(rows) > MOST_ROWS
    _print_rows(console, report, rows[:MOST_ROWS] if is_cut else rows)
    if report.name == "cost" and len(rows) > 1:
        (total,) = reader.records(read_sql("lookups/total_cost"))
        unpriced = f", of which {total['unpriced_tokens']:,} are unpriced" if total["unpriced_tokens"] else ""
        line = f"Total: {readable('cost_usd', total['cost_usd'])} for {total['tokens']:,} tokens{unpriced}."
        console.print(Text(line, "bold"), soft_wrap=True)
    if is_cut:
        _remark(console, f"The first {MOST_ROWS} rows. {SEE_ALL}")


def _print_rows(console: Console, report: Report, rows: list[Row]) -> None:
    if not rows:
        console.print("No rows.")
    elif report.name == "spend-per-subtask":
        print_trees(console, rows)
    elif report.name == "status-over-time":
        print_bars(console, rows)
    else:
        names = [name for name in rows[0] if name not in HIDDEN_COLUMNS.get(report.name, "").split()]
        cells = [[_cell(name, row) for name in names] for row in rows]
        print_table(
            console, [name.removesuffix("_seconds").replace("_", " ") for name in names], cells, _numeric(names, rows)
        )
        if any(map(_is_part_of_cost, rows)):
            _remark(console, f"+ {MARKS['+']}")
        if any(map(_is_clock_rough, rows)):
            _remark(console, "~ exports may have missed a change of status")


def _cell(name: str, row: Row) -> str:
    before = "~" if name == "wall_clock_share" and _is_clock_rough(row) else ""
    after = "+" if name == "cost_usd" and _is_part_of_cost(row) else ""
    return before + readable("" if name.startswith("label_") else name, row[name]) + after


def _is_part_of_cost(row: Row) -> bool:
    return row.get("cost_usd") is not None and bool(row["unpriced_tokens"])


def _is_clock_rough(row: Row) -> bool:
    return row.get("is_wall_clock_exact") is False


def _numeric(names: Sequence[str], rows: list[Row]) -> list[bool]:
    return [any(is_number(row[name]) for row in rows) for name in names]


def _remark(console: Console, text: str) -> None:
    console.print(Text(text, "dim"), soft_wrap=True)
