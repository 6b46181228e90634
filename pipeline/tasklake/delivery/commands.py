"""`tasklake sql` and `tasklake show`. Each returns its notes."""

from typing import Any

from tasklake.graph.models import GRAPH
from tasklake.graph.sql_text import literal
from tasklake.lake.manifest import RUNNING_PART
from tasklake.lake.parts import parts_in
from tasklake.render.destination import Destination, written
from tasklake.render.screens import print_query
from tasklake.render.task_screen import print_task, task_as_json
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes.note import Note, in_order, notes_on
from tasklake.reports.notes.subjects import notes_of, on_terms
from tasklake.reports.options import Options
from tasklake.reports.queries import mistakes_explained, query_with_typed_values
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.reports.views import for_query
from tasklake.storage.base import Storage


@rereading
def run_query(storage: Storage, options: Options, text: str, target: Destination) -> list[Note]:
    with open_reader(storage, options) as lake:
        views, limit = for_query(lake, text), options.limit
        with mistakes_explained(storage, views.hints(text), views.names):
            rows = query_with_typed_values(lake.database.connection, text, options.params)
            target.send(
                lake, lambda: rows if limit is None else rows.limit(limit), lambda out: print_query(out, rows, limit)
            )
        return on_terms(views.reader)


@rereading
def show_task(storage: Storage, options: Options, name: str, target: Destination) -> list[Note]:
    with open_reader(storage, options) as reader:
        facts = describe_task(reader, name)
        notes: list[Note] = facts["notes"]
        if target.format == "json":
            with written(target.output, storage) as path:
                path.write_bytes(task_as_json(facts | {"notes": [*map(str, notes)]}))
        else:
            target.send(reader, lambda: reader.runner.relation("task_facts"), lambda out: print_task(out, facts))
        return notes


def describe_task(lake: Reader, name: str) -> dict[str, Any]:
    """Cost, cache use and tools are those of the task with its subtasks, as --root chooses them."""
    task = lake.find_task(name)
    narrowed = _within_tree(lake, task).with_values(task=task, is_for_screen=True)
    facts = narrowed.row("shown_task")
    tree, subtree = narrowed.with_values(root=facts["root_key"]), narrowed.with_values(root=task)
    by_tool = subtree.with_values(by=[])
    notes = [*notes_of(subtree, REPORTS["cost"]), *notes_on("tool_doubts", by_tool.row("tool_doubts"))]
    return facts | {
        "tree": tree.records("task_relatives"),
        "budgets": tree.records("task_budgets"),
        "context": tree.row("task_context"),
        "cost": subtree.row("task_cost"),
        "tools": by_tool.records("tools"),
        "cost_by_hour": subtree.records("cost"),
        "notes": in_order(notes),
    }


def _within_tree(reader: Reader, task: str) -> Reader:
    """Without the files that hold no task of its tree."""
    manifest = reader.manifest.copy()
    spend = reader.database.scan_parts(GRAPH["task_spend"], manifest.tables["task_spend"])
    root = f"coalesce((select root_key from ({spend}) where task_key = {literal(task)}), {literal(task)})"
    parts = {RUNNING_PART, *parts_in(reader.database, f"({spend}) where root_key = {root}")}
    for name, files in manifest.tables.items():
        if GRAPH[name].declared.partition:
            manifest.tables[name] = {part: file for part, file in files.items() if part in parts}
    return reader.with_lake(manifest)
