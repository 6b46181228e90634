"""What each report shows as a table: its leading rows and columns, and a line on what is left out."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, pairwise, takewhile

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row, records_of
from tasklake.render.cells import Relation, converted, legend_of, marked_cost, plain, readable, signed_dollars
from tasklake.render.drawings import print_bars, print_trees
from tasklake.render.tables import WIDTH_OFF_TERMINAL, is_number, print_table, print_unpadded
from tasklake.reports.catalog import Report
from tasklake.reports.notes.templates import WHAT_TO_CHANGE
from tasklake.reports.reader import Reader
from tasklake.text import counted, dollars, printable

Periods = list[list[Row]]
Choose = Callable[[Periods], Periods]
MOST_ROWS, MOST_PERIODS, MOST_TREES, MOST_ROWS_IN_TREES = 40, 35, 10, 150
SEE_ALL = "Use --limit N for more."
Screen = Callable[[Console, Reader, Report, int | None], None]
# It prints the rows, and may return what their marks mean.
Draw = Callable[[Console, list[Row]], str | None]
# Where a column's name without its unit would not be plain.
HEADINGS = {
    "task_key": "task", "root_key": "root", "root_title": "title", "task_id": "id", "tool_name": "tool",
    "spent_at": "time", "has_export": "exported", "has_run_out": "ran out", "tokens_spent": "tokens",
    "token_share": "of limit", "tool_call_share": "tool calls", "wall_clock_share": "clock",
    "call_count": "calls", "error_count": "errors", "task_count": "tasks", "stay_count": "stays",
    "current_count": "now", "longest_current_seconds": "longest now", "success_rate": "success",
    "cost_per_succeeded_goal_usd": "per success", "monthly_usd": "budget", "cost_basis": "basis",
    "own_cost_usd": "cost", "model_call_count": "calls",
    "tool_error_count": "tool errors", "cost_share": "of cost", "top_task_key": "most in task",
    "top_task_saving_usd": "its saving", "unknown_share": "tokens unknown", "run_count": "runs",
    "median_cost_usd": "median", "p95_cost_usd": "p95", "cost_per_success_usd": "per success",
    "previous_run_count": "runs before", "previous_cost_usd": "before",
}  # fmt: skip
# These are shown even where every row has 0 or nothing.
ALWAYS_SHOWN = (
    "tokens",
    "cost_usd",
    "spent_usd",
    "monthly_usd",
    "model",
    "agent",
    "title",
    "job",
    "median_cost_usd",
    "p95_cost_usd",
    "cost_per_success_usd",
    "margin_usd",
    "run_count",
    "success_rate",
    "depth",
    "saving_usd",
    "what_if_usd",
)
PARTS_BY_TOKENS, PARTS_BY_RUNS = ("more_tokens_usd", "dearer_tokens_usd"), ("more_runs_usd", "dearer_runs_usd")
CHANGES = ("change_usd", *PARTS_BY_TOKENS, *PARTS_BY_RUNS)
MARKED = ("cost_usd", "own_cost_usd", "previous_cost_usd")
MOST_OF_A_RULE, MOST_CHANGES = 10, 10


def by_period(rows: list[Row]) -> Periods:
    # As text, since Python takes the two hours of one local time for equal.
    return [list(group) for _, group in groupby(rows, key=lambda row: str(row.get("period")))]


def with_figures(periods: Periods) -> Periods:
    """Those with any number other than 0."""
    return [rows for rows in periods if any(value for row in rows for value in row.values() if is_number(value))]


def with_changes(periods: Periods) -> Periods:
    """Of status-over-time: the first, the last, and those in which a task entered or left a status."""
    return [
        rows
        for before, rows in pairwise([[], *periods])
        if rows is periods[-1] or _counts(rows) != _counts(before) or any(row["entered_count"] for row in rows)
    ]


def _counts(rows: list[Row]) -> list[int]:
    return [row["task_count"] for row in rows]


def print_report(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    if report.has_calendar and limit is None:
        _print_periods(console, reader, report, with_figures)
    else:
        print_leading_rows(console, reader, report, limit)
    if report.declared.followed_by:
        second = Report(GRAPH[report.declared.followed_by])
        console.print(Text(f"\n{second.question} (report {second.name})", "bold"), soft_wrap=True)
        print_leading_rows(console, reader, second, 10)


def print_query(console: Console, relation: Relation, limit: int | None) -> None:
    shown = 5 * MOST_ROWS if limit is None else limit
    rows = records_of(converted(relation, lambda column, kind: column).limit(shown + 1))
    if relation.columns == ["explain_key", "explain_value"]:
        console.print(Text("\n".join(row["explain_value"] for row in rows)), soft_wrap=True)
        return
    names = list(rows[0]) if rows else relation.columns
    print_table(console, names, [[plain(row[name]) for name in names] for row in rows[:shown]], _numeric(names, rows))
    if len(rows) > shown and limit is None:
        remark(console, f"The first {shown} rows. {SEE_ALL}")


def print_spend(
    console: Console, reader: Reader, report: Report, limit: int | None, most_trees: int = MOST_TREES
) -> None:
    if limit is not None:
        print_rows(console, report, records_of(reader.report(report, limit)), print_trees)
        return
    groups = largest_rows(reader, most_trees + 1)
    room = MOST_ROWS_IN_TREES // min(len(groups) or 1, most_trees)
    rows = [row for group in groups[:most_trees] for row in group if row["rank"] <= room]
    hidden = sum(group[0]["row_count"] for group in groups[:most_trees]) - len(rows)
    left_out = [counted(hidden, "smaller task")] if hidden else []
    if len(groups) > most_trees:
        left_out.append("smaller trees")
    cut = f"Left out: {' and '.join(left_out)}. Use --limit N or --root ID." if left_out else ""
    print_rows(console, report, rows, print_trees, cut)


def largest_rows(reader: Reader, most_trees: int) -> list[list[Row]]:
    """The leading trees of spend-per-subtask, each cut to its tasks with the most tokens, by `rank`."""
    rows = reader.with_values(tree_limit=most_trees).records("largest_rows")
    return [list(tree) for _, tree in groupby(rows, key=lambda row: row["root_key"])]


def print_statuses(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    if limit is None:
        _print_periods(console, reader, report, with_changes, print_bars)
    else:
        print_rows(console, report, records_of(reader.report(report, limit)), print_bars)


def _print_periods(console: Console, reader: Reader, report: Report, choose: Choose, draw: Draw | None = None) -> None:
    """Where the periods don't fit a screen, the quiet ones give way first, and then the oldest."""
    periods = by_period(records_of(reader.report(report)))
    busy = periods if len(periods) <= MOST_PERIODS else choose(periods) or periods
    shown = busy if reader.options.since else busy[-MOST_PERIODS:]
    counts = {"in which nothing happened": len(periods) - len(busy), "before these": len(busy) - len(shown)}
    left_out = [f"{counted(count, 'period')} {which}" for which, count in counts.items() if count]
    cut = f"Left out: {', and '.join(left_out)}. See --since and --grain." if left_out else ""
    print_rows(console, report, [row for period in shown for row in period], draw, cut)


def print_leading_rows(
    console: Console, reader: Reader, report: Report, limit: int | None, draw: Draw | None = None
) -> None:
    most = MOST_ROWS if limit is None else limit
    rows = records_of(reader.report(report, most + 1))
    cut = f"The first {MOST_ROWS} rows. {SEE_ALL}" if len(rows) > most and limit is None else ""
    print_rows(console, report, rows[:most], draw, cut)


def print_rows(console: Console, report: Report, rows: list[Row], draw: Draw | None = None, cut: str = "") -> None:
    """Below the rows comes what their marks mean, and `cut`, which says what is left out."""
    if not rows:
        console.print("No rows.")
        return
    legend = draw(console, rows) if draw else print_columns(console, report, rows)
    if footer := ". ".join(filter(None, [legend, cut])):
        remark(console, footer)


def print_columns(console: Console, report: Report, rows: list[Row]) -> str:
    return _print_cells(console, rows, hidden=report.declared.hidden)


def _print_cells(console: Console, rows: list[Row], names: Sequence[str] = (), hidden: Sequence[str] = ()) -> str:
    """The columns that are named, or else the telling ones that are not hidden. Returns what their marks mean."""
    names = names or _telling([name for name in rows[0] if name not in hidden], rows)
    cells = [[cell_of(name, row) for name in names] for row in rows]
    numeric = [
        is_numeric or name.endswith("_usd") for name, is_numeric in zip(names, _numeric(names, rows), strict=True)
    ]
    print_table(console, [heading(name) for name in names], cells, numeric)
    if any(map(_is_clock_rough, rows)):
        return "~ exports may have missed a change of status"
    legend = legend_of(cell_of(name, row) for row in rows for name in MARKED if name in names)
    if any(row.get("unverifiable_usd") for row in rows):
        return f"{legend}\nPer success leaves out the tasks that no verifier judges".lstrip()
    return legend


def _telling(names: list[str], rows: list[Row]) -> list[str]:
    """Without the columns that hold only 0 or nothing, and dollars that only repeat the cost."""

    def is_idle(name: str) -> bool:
        repeats = name.endswith("_usd") and all(row[name] == row.get("cost_usd") for row in rows)
        return repeats or not any(row[name] for row in rows)

    return [
        name for name in names if name in (names[0], *ALWAYS_SHOWN) or name.startswith("label_") or not is_idle(name)
    ]


def heading(name: str) -> str:
    if name.startswith("label_"):
        return name.removeprefix("label_")
    if name != name.lower():  # FOCUS fixes its names.
        return name
    return HEADINGS.get(name) or re.sub(r"^is_|_(usd|seconds|count)$", "", name).replace("_", " ")


def cell_of(name: str, row: Row) -> str:
    if name.startswith("label_") or name == "payer":
        return "(none)" if row[name] is None else readable("", row[name])
    if name in MARKED:
        return marked_cost(row, name.removesuffix("cost_usd"))
    if name in CHANGES:
        return signed_dollars(row[name])
    if name == "margin_usd" and (row["has_few_runs"] or row[name] is not None):
        return "too few runs" if row["has_few_runs"] else f"±{dollars(row[name])}"
    mark = "~" if name == "wall_clock_share" and _is_clock_rough(row) else ""
    return mark + readable(name, row[name])


def _is_clock_rough(row: Row) -> bool:
    return row.get("is_wall_clock_exact") is False


def _numeric(names: Sequence[str], rows: list[Row]) -> list[bool]:
    return [any(is_number(row[name]) for row in rows) for name in names]


def remark(console: Console, text: str) -> None:
    console.print(Text(text, "dim"), soft_wrap=True)


def print_jobs(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    """Margins are for comparing the groups of one job. The change has a table of its own, largest first."""
    hidden = [*report.declared.hidden, *(() if reader.options.by else ["margin_usd"])]
    if console.width < WIDTH_OFF_TERMINAL:
        hidden += ["open_count", "unpriced_count", *(("median_cost_usd", "p95_cost_usd") if reader.options.by else ())]
    print_leading_rows(console, reader, report, limit, partial(_print_cells, hidden=hidden))
    if not reader.options.since:
        return
    changed = reader.report(report).filter("change_usd <> 0").order("abs(change_usd) desc, job")
    if rows := records_of(changed.limit(MOST_CHANGES if limit is None else limit)):
        console.print(Text("\nThe largest changes from the period before", "bold"))
        groups = takewhile(lambda name: name != "run_count", rows[0])
        names = [*groups, "previous_run_count", "run_count", "previous_cost_usd", "change_usd", *PARTS_BY_RUNS]
        print_rows(console, report, rows, partial(_print_cells, names=names))


def print_changes(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    def draw(console: Console, rows: list[Row]) -> str:
        groups = takewhile(lambda name: name != "cost_usd", rows[0])
        parts = (name for name in PARTS_BY_TOKENS if any(row[name] for row in rows))
        names = [*groups, "previous_cost_usd", "cost_usd", "change_usd", *parts]
        return _print_cells(console, rows, names=[name for name in names if name not in report.declared.hidden])

    print_leading_rows(console, reader, report, limit, draw)


def print_savings(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    print_report(console, reader, report, limit)
    if reader.runner.relation("chosen_sums").select("tokens").limit(1).fetchall():
        console.print()
        advice = Table.grid(padding=(0, 2))
        for kind, text in WHAT_TO_CHANGE.items():
            advice.add_row(Text(kind, "bold"), Text(text))
        print_unpadded(console, advice, console.width)


def print_alerts(console: Console, alerts: list[Row]) -> None:
    if not alerts:
        console.print("No alerts.")
    for rule, group in groupby(alerts, key=lambda row: row["rule"]):
        rows = list(group)
        for row in rows[:MOST_OF_A_RULE]:
            amount = "" if row["amount_usd"] is None else f"  {dollars(row['amount_usd'])}"
            console.print(Text(printable(f"{rule}  {row['subject']}{amount}"), "bold"), soft_wrap=True)
            console.print(Text(f"  {printable(row['message'])}"), soft_wrap=True)
        if len(rows) > MOST_OF_A_RULE:
            remark(console, f"The first {MOST_OF_A_RULE} of {len(rows):,} for {rule}. Use --format csv for all.")
