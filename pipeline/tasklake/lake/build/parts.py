"""Tables are split into parts by time of creation. A part's file is rewritten only when its rows change."""

from collections.abc import Collection, Mapping

import duckdb

from tasklake.graph.models import GRAPH
from tasklake.lake.database import Database
from tasklake.lake.draft import Draft
from tasklake.lake.manifest import FIRST_PART, DataFile

# A part is cut into pieces of this many tasks once it would hold more than twice as many.
TASKS_PER_PART = 25_000
# So many events weigh as much as a task, which keeps the files of model calls and tool calls quick to write again.
EVENTS_PER_TASK = 20


def tables_by(partition: str | None) -> list[str]:
    """The tables that are built a task at a time, a tree at a time, or whole."""
    return [name for name, table in GRAPH.of_kind("table").items() if table.declared.partition == partition]


def parts_in(rows: duckdb.DuckDBPyRelation) -> set[int]:
    return {part for (part,) in rows.unique("part").fetchall()}


def assign_parts(draft: Draft) -> dict[int, int]:
    """Find the part of each row of `changed_tasks`, splitting parts that grow too large. Returns changes by part."""
    parts = draft.committed.parts()
    first_run = draft.manifest.run_count if "tasks" in draft.committed.tables else 0
    draft.runner.bind(events_per_task=EVENTS_PER_TASK)
    whole = {"first_run_number": first_run, "part_start": FIRST_PART, "part_end": -FIRST_PART}
    rows = draft.runner.records("part_changes", parts=sorted(parts), **whole)
    if heavy := [row["part"] for row in rows if _is_too_heavy(draft, row["part"], row["added_weight"])]:
        for part in heavy:
            parts += _split(draft, part, until=min((later for later in parts if later > part), default=-FIRST_PART))
        rows = draft.runner.records("part_changes", parts=sorted(parts))
    changes = {row["part"]: row["change_count"] for row in rows}
    # A table with no rows still has a file, for readers that know nothing of the manifest.
    is_lacking = any(table not in draft.manifest.tables for table in tables_by("task") + tables_by("tree"))
    return dict.fromkeys(sorted(parts) if is_lacking else (), 0) | changes


def _is_too_heavy(draft: Draft, part: int, added_weight: float) -> bool:
    def rows(table: str) -> int:
        file = draft.committed.tables.get(table, {}).get(part)
        return file.rows if file else 0

    weight = rows("tasks") + (rows("model_calls") + rows("tool_calls")) / EVENTS_PER_TASK
    return added_weight > 0 and weight + added_weight > 2 * TASKS_PER_PART


def _split(draft: Draft, part: int, until: int) -> list[int]:
    """New boundaries within the part. All its tasks then count as changed, and its files are dropped."""
    runner = draft.runner
    runner.bind(part_start=part, part_end=until, first_run_number=0, tasks_per_part=TASKS_PER_PART)
    if part in draft.committed.tables.get("tasks", {}):
        runner.bind(has_parts=True)
        others = f"from ({runner.query('logged_tasks')}) anti join changed_tasks using (task_key)"
        runner.supply("changed_tasks", f"from changed_tasks union all {others}", is_stored=True)
    for table in tables_by("task") + tables_by("tree"):
        draft.manifest.tables.get(table, {}).pop(part, None)
    return [row["micros"] for row in runner.records("part_boundaries")]


def stale_parts(draft: Draft, database: Database, table: str, parts: Collection[int], keys: str) -> list[int]:
    """The parts whose rows for the tasks in `keys` are not those in `built_<table>`."""
    files = {part: file for part, file in draft.manifest.tables.get(table, {}).items() if part in parts}
    stale = [part for part in parts if part not in files]
    if not files:
        return stale
    # Comparing holds the rows in memory, so many are compared a part at a time.
    ((count,),) = database.connection.execute(f"select count(*) from built_{table}").fetchall()
    groups = [files] if count <= TASKS_PER_PART else [{part: file} for part, file in files.items()]
    return sorted({*stale, *(part for group in groups for part in _differing_parts(database, table, group, keys))})


def _differing_parts(database: Database, table: str, files: Mapping[int, DataFile], keys: str) -> set[int]:
    rows = f"select part, {GRAPH[table].select_list} from"
    old = f"{rows} ({database.scan_parts(GRAPH[table], files)}) semi join {keys} using (task_key)"
    new = f"{rows} built_{table} where part in {list(files)}"
    signed = f"select *, -1 as sign from ({old}) union all select *, 1 from ({new})"
    differing = f"select * exclude (sign), sum(sign) as balance from ({signed}) group by all"
    return parts_in(database.connection.sql(f"from ({differing}) where balance <> 0"))


def rewrite_part(draft: Draft, database: Database, table: str, part: int, keys: str) -> None:
    """Write the part again, with its rows for the tasks in `keys` replaced by those in `built_<table>`."""
    query = f"select * exclude (part) from built_{table} where part = {part}"
    if old := draft.manifest.tables.get(table, {}).get(part):
        kept = f"select * from ({database.scan(GRAPH[table], [old])}) anti join {keys} using (task_key)"
        query = f"{kept} union all by name {query}"
    draft.put_part(database, table, part, query)


def with_parts(table: str, query: str, parts: str) -> str:
    """The query's rows, each with the part that `parts` gives its task."""
    rows = f"select {GRAPH[table].select_list} from ({query})"
    return f"select rows.*, {parts}.part from ({rows}) as rows inner join {parts} using (task_key)"
