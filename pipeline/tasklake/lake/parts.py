"""Tables are split into parts by time of creation. A part's file is rewritten only when its rows change."""

import uuid
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from tasklake.graph.models import GRAPH, Model
from tasklake.graph.runner import Purpose, Runner
from tasklake.graph.sql_text import constant
from tasklake.lake.database import Database
from tasklake.lake.draft import Draft
from tasklake.lake.manifest import FIRST_PART, RUNNING_PART

# A part is cut into pieces of this many tasks once it would hold more than twice as many.
TASKS_PER_PART = 25_000
# So many events weigh as much as a task, which keeps the files of model calls and tool calls quick to write again.
EVENTS_PER_TASK = 20


def tables_by(partition: str | None) -> list[str]:
    """The tables that are built a task at a time, a tree at a time, or whole."""
    return [name for name, table in GRAPH.of_kind("table").items() if table.declared.partition == partition]


def parts_in(database: Database, rows: str) -> set[int]:
    return {part for (part,) in database.connection.execute(f"select distinct part from {rows}").fetchall()}


def assign_parts(draft: Draft) -> dict[int, int]:
    """Find the part of each row of `changed_tasks`, splitting parts that grow too large. Returns changes by part."""
    parts = draft.committed.parts()
    first_run = draft.manifest.run_count if "tasks" in draft.committed.tables else 0
    draft.runner.bind(events_per_task=EVENTS_PER_TASK)
    draft.runner.bind(first_run_number=first_run, part_start=FIRST_PART, part_end=-FIRST_PART, parts=sorted(parts))
    rows = draft.runner.records("part_changes")
    if heavy := [row["part"] for row in rows if _is_too_heavy(draft, row["part"], row["added_weight"])]:
        for part in heavy:
            parts += _split(draft, part, until=min((later for later in parts if later > part), default=-FIRST_PART))
        draft.runner.bind(parts=sorted(parts))
        rows = draft.runner.records("part_changes")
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


class Built(NamedTuple):
    """A table's new rows for some tasks, each with its `part`."""

    query: str
    row_count: int


def store_rows(runner: Runner, table: str, parts: str) -> Built:
    """Work out the table's rows, each with the part that the relation `parts` gives its task."""
    if runner.is_skipped(table):
        return Built(f"select *, null::bigint as part from ({GRAPH[table].empty_query})", 0)
    name, rows = f"built_{uuid.uuid4().hex}", f"select {GRAPH[table].select_list} from ({runner.query(table)})"
    placed = f"select rows.*, {parts}.part from ({rows}) as rows inner join {parts} using (task_key)"
    ((count,),) = runner.connection.execute(f"create table {name} as {placed}").fetchall()
    return Built(f"from {name}", count)


def write_changes(draft: Draft, built: Mapping[str, Built], parts: Collection[int], keys: str) -> None:
    """Write each part again in which the rows of the tasks in the relation `keys` are not the built ones."""
    stale: list[tuple[str, int]] = []

    def compare(database: Database, table: str) -> None:
        own = {*parts, RUNNING_PART} if table == "task_facts" else parts
        stale.extend([(table, part) for part in _stale_parts(draft, database, table, built[table], own, keys)])

    def rewrite(database: Database, place: tuple[str, int]) -> None:
        table, part = place
        query = f"select * exclude (part) from ({built[table].query}) where part = {part}"
        if old := draft.manifest.tables.get(table, {}).get(part):
            query = f"from ({database.scan(GRAPH[table], [old])}) anti join {keys} using (task_key) union all {query}"
        draft.put_part(database, table, part, query)

    draft.in_threads(compare, built)
    draft.in_threads(rewrite, stale)


def _stale_parts(
    draft: Draft, database: Database, table: str, built: Built, parts: Collection[int], keys: str
) -> list[int]:
    files = {part: file for part, file in draft.manifest.tables.get(table, {}).items() if part in parts}
    stale = {part for part in parts if part not in files}
    if files and (built.row_count or any(file.rows for file in files.values())):
        # Comparing holds the rows in memory, so many are compared a part at a time.
        for group in [files] if built.row_count <= TASKS_PER_PART else [{part: file} for part, file in files.items()]:
            old = f"from ({database.scan_parts(GRAPH[table], group)}) semi join {keys} using (task_key)"
            new = f"from ({built.query}) where part in {list(group)}"
            signed = f"select *, -1 as sign from ({old}) union all select *, 1 from ({new})"
            balances = f"select * exclude (sign), sum(sign) as balance from ({signed}) group by all"
            stale |= parts_in(database, f"({balances}) where balance <> 0")
    return sorted(stale)


def build_task_tables(draft: Draft, tables: list[str], changes: dict[int, int]) -> None:
    """Those whose rows for a task follow from that task's own log."""
    existing = set(draft.manifest.tables.get(tables[0], ())) if tables else set(changes)
    new = [part for part in changes if part not in existing]

    def write_new(database: Database, part: int) -> None:
        runner = _batch_runner(draft, database, f"(from changed_parts where part = {part})", is_new=True)
        for table in tables:
            draft.put_part(database, table, part, runner.query(table))

    for parts in _batches({part: count for part, count in changes.items() if part in existing}):
        with draft.database.cursor() as database:
            database.connection.execute(f"create or replace table batch as from changed_parts where part in {parts}")
            runner = _batch_runner(draft, database, "batch", is_new=False)
            built = {table: store_rows(runner, table, "batch") for table in tables if draft.has_new_inputs(table)}
        write_changes(draft, built, parts, "batch")
    draft.in_threads(write_new, new)


def _batches(changes: dict[int, int]) -> Iterator[list[int]]:
    """Groups of parts, each small enough to flatten in memory."""
    batch: list[int] = []
    for part, count in changes.items():
        if batch and sum(changes[each] for each in batch) + count > TASKS_PER_PART:
            yield batch
            batch = []
        batch.append(part)
    if batch:
        yield batch


def _batch_runner(draft: Draft, database: Database, batch: str, is_new: bool) -> Runner:
    """Its log holds only the batch's tasks. The times let DuckDB skip most of each file."""
    spans = database.connection.execute(f"select min(filed_at), max(filed_at) from {batch} group by part").fetchall()
    ranges = ("filed_at between {} and {}".format(*(constant(time, "timestamptz") for time in span)) for span in spans)
    in_time = f"({' or '.join(ranges) or 'false'})"
    in_batch = f"task_key in (select task_key from {batch})"

    def supplier(model: Model) -> str | None:
        rows = database.stored(draft.manifest, model) if model.kind == "log" else None
        if rows and "filed_at" in model.types:
            return f"from ({rows}) where {in_time}" + ("" if is_new else f" and {in_batch}")
        return f"from ({rows}) where {in_batch}" if rows and "task_key" in model.types else rows

    return Runner(database.connection, supplier, Purpose.WRITING, "temp")
