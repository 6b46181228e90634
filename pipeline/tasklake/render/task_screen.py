"""`tasklake show`: one task on one screen, or as JSON."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from heapq import nlargest
from typing import Any

import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tasklake.graph.runner import Row
from tasklake.render.cells import duration, marked_cost, percent, readable, trimmed
from tasklake.render.drawings import print_trees
from tasklake.render.tables import print_unpadded
from tasklake.text import counted, printable

MOST_LINES, MOST_SUBTASKS, MOST_TOOLS = 4, 4, 3
LEVELS = "▁▂▃▄▅▆▇█"
Lines = Iterator[str]


def task_as_json(task: Row) -> bytes:
    return msgspec.json.Encoder(decimal_format="number").encode(_trimmed(task)) + b"\n"


def print_task(console: Console, task: Row) -> None:
    console.print(Text(printable(task["title"] or task["task_id"])[:200], "bold"))
    console.print(Text(printable(task["task_key"]), "dim"), end="\n\n", soft_wrap=True)
    _print_tree(console, task)
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    for heading, section in SECTIONS.items():
        grid.add_row(heading, Text("\n".join(printable(line)[:400] for line in section(task)) or "none"))
    print_unpadded(console, grid, console.width)


def _print_tree(console: Console, task: Row) -> None:
    """The tasks above it, itself, and its subtasks with the most tokens. None of those outranks a task above it."""
    below = [row for row in task["tree"] if row["relation"] == "below"]
    largest = nlargest(MOST_SUBTASKS, below, key=lambda row: (row["subtree_tokens"] or 0, -row["depth"]))
    shown = [row for row in task["tree"] if row["relation"] != "below" or row in largest]
    remarks = [print_trees(console, shown, task["task_key"])]
    if rest := len(below) - len(largest):
        command = f"report spend-per-subtask --root {printable(task['task_id'])}"
        remarks.append(f"{counted(rest, 'smaller subtask')} more: {command}")
    if footer := ". ".join(filter(None, remarks)):
        console.print(Text(footer, "dim"))
    console.print()


def _identity(task: Row) -> Lines:
    if not task["is_listed"]:
        yield "No export has listed it. Only other tasks name it."
        return
    deleted = f", found deleted {readable('', task['deleted_at'])}" if task["deleted_at"] else ""
    yield f"{task['agent'] or 'unknown'}, with {task['model'] or 'its default model'}{deleted}"


def _labels(task: Row) -> Lines:
    yield ", ".join(
        f"{row['key']}={row['value']}{' (inherited)' if row['is_inherited'] else ''}" for row in task["labels"]
    )


def _statuses(task: Row) -> Lines:
    if earlier := task["statuses"][:-MOST_LINES]:
        yield f"{len(earlier):,} earlier, from {readable('', earlier[0]['started_at'])}"
    for stay in task["statuses"][-MOST_LINES:]:
        reason = f" ({stay['reason']})" if stay["reason"] else ""
        about = "" if stay["is_exact"] else "up to "
        length = "" if stay["duration_seconds"] is None else f" for {about}{duration(stay['duration_seconds'])}"
        yield f"{readable('', stay['started_at'])}  {stay['status']}{reason}{length}"


def _budgets(task: Row) -> Lines:
    for row in task["budgets"][:MOST_LINES]:
        is_time = row["measure"] == "wall_clock_seconds"
        spent, allowed = (
            "?" if amount is None else duration(amount) if is_time else f"{amount:,}"
            for amount in (row["spent"], row["allowed"])
        )
        noun = row["measure"].removesuffix("_seconds").replace("_", " ")
        owner = "" if row["task_key"] == task["task_key"] else f", set on {readable('task_key', row['task_key'])}"
        mark = "~" if row["is_exact"] is False else ""
        yield f"{mark}{spent} of {allowed} {noun} ({percent(row['share'])}){owner}"
    yield from _more(task["budgets"], "limit")


def _goals(task: Row) -> Lines:
    for goal in task["goals"][:MOST_LINES]:
        failing = f" (failing: {', '.join(goal['failed_verifiers'])})" if goal["failed_verifiers"] else ""
        yield f"{goal['state']}  {(goal['name'] or goal['goal_id'] or '')[:60]}{failing}"
    yield from _more(task["goals"], "goal")


def _cost(task: Row) -> Lines:
    cost = task["cost"]
    if cost["tokens"] is None:
        yield "$0.00" if _is_free(task) else "unknown, as no ledger or model call reports it"
    else:
        subtasks = ", with its subtasks" if any(row["relation"] == "below" for row in task["tree"]) else ""
        yield f"{marked_cost(cost)} for {cost['tokens']:,} tokens{subtasks}"


def _is_free(task: Row) -> bool:
    return any(row["relation"] == "self" and row["subtree_tokens"] == 0 for row in task["tree"])


def _hours(task: Row) -> Lines:
    hours, word = task["cost_by_hour"], ""
    if len(hours) > MOST_LINES:
        ends = " to ".join(readable("", hours[end]["period"]) for end in (0, -1))
        yield f"{counted(len(hours), 'hour')} with spend, {ends}"
        yield _sparkline([row["cost_usd"] for row in hours], 48)
        hours, word = [max(hours, key=lambda row: (row["cost_usd"] or 0, row["tokens"]))], "dearest: "
    for row in hours:
        backlog = " (backlog)" if row["backlog_tokens"] else ""
        yield f"{word}{readable('', row['period'])}  {marked_cost(row)} for {row['tokens']:,} tokens{backlog}"
    if not hours and not _is_free(task):
        yield "unknown"


def _cache(task: Row) -> Lines:
    cost = task["cost"]
    if cost["cached_share"] is None:
        yield "unknown: no model call has been read"
    else:
        yield f"{percent(cost['cached_share'])} of {cost['input_tokens']:,} metered input tokens"


def _context(task: Row) -> Lines:
    context = task["context"]
    if not context["call_count"]:
        yield "unknown: no model call of its own has been read"
        return
    first, last, most = (context[f"{word}_input_tokens"] for word in ("first", "last", "max"))
    yield f"{first:,} to {last:,} tokens in {counted(context['call_count'], 'call')}; at most {most:,}"
    if context["call_count"] > 2:
        yield _sparkline(context["mean_input_tokens"], 48)


def _most_called(task: Row) -> Lines:
    for tool in task["tools"][:MOST_TOOLS]:
        median = "" if tool["median_seconds"] is None else f", median {duration(tool['median_seconds'])}"
        yield f"{tool['tool_name']}: {counted(tool['call_count'], 'call')}{median}"
    yield from _more(task["tools"], "tool", MOST_TOOLS) if task["tools"] else ["none read"]


def _most_failing(task: Row) -> Lines:
    failing = [tool for tool in task["tools"] if tool["error_count"]]
    for tool in nlargest(MOST_TOOLS, failing, key=lambda tool: tool["error_count"]):
        judged = counted(tool["call_count"] - tool["unknown_count"], "call")
        yield f"{tool['tool_name']}: {tool['error_count']:,} of {judged} ({percent(tool['error_rate'])})"
    if unknown := sum(tool["unknown_count"] for tool in task["tools"]):
        yield f"unknown for {counted(unknown, 'call')}"
    elif not task["tools"]:
        yield "unknown"


SECTIONS = {
    "Agent": _identity,
    "Labels": _labels,
    "Statuses": _statuses,
    "Budget": _budgets,
    "Goals": _goals,
    "Cost": _cost,
    "By hour": _hours,
    "Cache": _cache,
    "Context": _context,
    "Most called": _most_called,
    "Most failing": _most_failing,
}


def _more(rows: list[Row], noun: str, shown: int = MOST_LINES) -> list[str]:
    return [f"and {counted(len(rows) - shown, noun)} more"] if len(rows) > shown else []


def _sparkline(values: Sequence[Any], width: int) -> str:
    """Where there are too many values, each mark shows the highest of a run. One that is not known is a ?."""
    run = -(-len(values) // width)
    runs = ([each for each in values[n : n + run] if each is not None] for n in range(0, len(values), run))
    peaks = [max(0, *known) if known else None for known in runs]
    top = max(peak or 0 for peak in peaks) or 1
    return "".join("?" if peak is None else LEVELS[round((len(LEVELS) - 1) * peak / top)] for peak in peaks)


def _trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _trimmed(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_trimmed(each) for each in value]
    return trimmed(value) if isinstance(value, Decimal) else value
