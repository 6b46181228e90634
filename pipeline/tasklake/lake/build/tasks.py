"""Making the tables whose rows for a task follow from that task's own log."""

from collections.abc import Iterator

from tasklake.graph.models import Model
from tasklake.graph.runner import Purpose, Runner
from tasklake.graph.sql_text import constant
from tasklake.lake.build import parts as partitioning
from tasklake.lake.build.parts import rewrite_part, stale_parts, with_parts
from tasklake.lake.database import Database
from tasklake.lake.draft import Draft


def build_task_tables(draft: Draft, tables: list[str], changes: dict[int, int]) -> None:
    if not tables:
        return
    existing = set(draft.manifest.tables.get(tables[0], ()))
    if existing.issuperset(changes):
        tables = [table for table in tables if draft.has_new_inputs(table)]
    batches = list(_batches(existing, changes))
    # A lone batch would leave one of the two threads idle.
    groups = [tables] if len(batches) > 1 else [tables[::2], tables[1::2]]
    draft.in_threads(
        lambda database, work: _build_batch(draft, database, *work, is_new=work[1][0] not in existing),
        [(group, parts) for group in groups for parts in batches],
    )


def _batches(existing: set[int], changes: dict[int, int]) -> Iterator[list[int]]:
    """Groups of parts, each small enough to flatten in memory. A new part is a group of its own."""
    batch: list[int] = []
    for part, count in changes.items():
        if part not in existing:
            yield [part]
            continue
        if batch and sum(changes[each] for each in batch) + count > partitioning.TASKS_PER_PART:
            yield batch
            batch = []
        batch.append(part)
    if batch:
        yield batch


def _build_batch(draft: Draft, database: Database, tables: list[str], parts: list[int], is_new: bool) -> None:
    database.connection.execute(f"create temp table batch as from changed_parts where part in {parts}")
    runner = _batch_runner(draft, database, is_new)
    for table in tables:
        if is_new:
            draft.put_part(database, table, parts[0], runner.query(table))
            continue
        rows = with_parts(table, runner.query(table), "batch")
        database.connection.execute(f"create temp table built_{table} as {rows}")
        for part in stale_parts(draft, database, table, parts, "batch"):
            rewrite_part(draft, database, table, part, "batch")


def _batch_runner(draft: Draft, database: Database, is_new: bool) -> Runner:
    """Its log holds only the batch's tasks. The times let DuckDB skip most of each file."""
    spans = database.connection.execute("select min(filed_at), max(filed_at) from batch group by part").fetchall()
    ranges = ("filed_at between {} and {}".format(*(constant(time, "timestamptz") for time in span)) for span in spans)
    in_time = f"({' or '.join(ranges) or 'false'})"
    in_batch = "task_key in (select task_key from batch)"

    def supplier(model: Model) -> str | None:
        rows = database.stored(draft.manifest, model) if model.kind == "log" else None
        if rows and "filed_at" in model.types:
            return f"from ({rows}) where {in_time}" + ("" if is_new else f" and {in_batch}")
        return f"from ({rows}) where {in_batch}" if rows and "task_key" in model.types else rows

    return Runner(database.connection, supplier, Purpose.WRITING, is_private=True)
