"""All that the lake knows of one task, for `tasklake show`."""

from typing import Any

from tasklake.graph.models import GRAPH
from tasklake.lake.manifest import RUNNING_PART
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes import notes_of
from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import Note, in_order
from tasklake.reports.notes.tools import on_tool_calls
from tasklake.reports.reader import Reader


def describe_task(reader: Reader, name: str) -> dict[str, Any]:
    """Cost, cache use and tools are those of the task with its subtasks, as --root chooses them."""
    task = reader.find_task(name)
    _skip_other_parts(reader, task)
    facts = reader.runner.row("shown_task", task=task, is_for_screen=True)
    facts |= {
        "tree": reader.records("task_relatives", root=facts["root_key"]),
        "budgets": reader.records("task_budgets"),
        "context": reader.runner.row("task_context"),
        "cost": reader.runner.row("task_cost", root=task),
        "tools": reader.records("tools", by=[]),
        "cost_by_hour": reader.records("cost", by=["period"], grain="hour"),
    }
    return facts | {"notes": _notes(reader)}


def _skip_other_parts(reader: Reader, task: str) -> None:
    """Every query here chooses tasks of one tree, so the files that hold none of them need not be read."""
    manifest = reader.manifest = reader.manifest.copy()
    spend = reader.database.scan_parts(GRAPH["task_spend"], manifest.tables["task_spend"])
    root = f"coalesce((select root_key from ({spend}) where task_key = $task), $task)"
    found = reader.database.connection.execute(
        f"select distinct part from ({spend}) where root_key = {root}", {"task": task}
    )
    parts = {part for (part,) in found.fetchall()}
    for name, files in manifest.tables.items():
        if name in GRAPH and GRAPH[name].declared.partition:
            manifest.tables[name] = {part: file for part, file in files.items() if part in (*parts, RUNNING_PART)}
            reader.runner.forget(name)


def _notes(reader: Reader) -> list[Note]:
    return in_order([*notes_of(reader, REPORTS["cost"]), *on_tool_calls(About(reader, REPORTS["tools"]))])
