"""Making tables from the log: those of single tasks, then those of trees, then those of the whole lake."""

from collections.abc import Collection, Iterable

from tasklake.graph.models import GRAPH, Model, terms_behind
from tasklake.graph.runner import Row
from tasklake.lake.draft import Draft
from tasklake.lake.manifest import FIRST_PART, RUNNING_PART
from tasklake.lake.parts import assign_parts, build_task_tables, parts_in, tables_by
from tasklake.lake.trees import add_remodelled_tasks, build_tree_tables, price_again

# Pricing reads these, so they are made before the tables of trees.
PRICED_BY = ("terms", "agents")


def appending_steps(partition: str | None) -> list[Model]:
    """The steps whose rows a commit adds to the log, each after those that it reads."""
    steps = {name: step for name, step in GRAPH.items() if step.path.parent.name == "log" and step.declared.appends_to}
    return GRAPH.ordered([name for name, step in steps.items() if step.declared.partition == partition])


def build_changes(draft: Draft, changed_tasks: str) -> None:
    """Bring the partitioned tables up to date for the tasks of a query with the columns of changed_tasks.sql."""
    is_first = "task_spend" not in draft.committed.tables
    _build(draft, changed_tasks, GRAPH.of_kind("table"), is_whole=is_first, logs_spend=True)


def build_again(draft: Draft, tables: Collection[str], *, logs_spend: bool) -> None:
    """Make these tables from the whole log. Those with no partition are dropped, for `build_whole_tables` to make."""
    for table in tables:
        draft.manifest.tables.pop(table, None)
    if all(terms_behind(table) for table in tables if GRAPH[table].declared.partition):
        _build_if_due(draft, PRICED_BY)
        price_again(draft, [table for table in tables_by("tree") if table in tables])
        return
    # These date any spend that the log does not explain, as after a change to the rules.
    draft.runner.bind(**draft.runner.row("logged_span"))
    draft.runner.bind(has_parts="tasks" in draft.committed.tables, part_start=FIRST_PART, part_end=-FIRST_PART)
    _build(draft, draft.runner.query("logged_tasks"), tables, is_whole=True, logs_spend=logs_spend)


def build_whole_tables(draft: Draft) -> None:
    """Write each table that has no partition, and the running part of task_facts, if its inputs have changed."""
    draft.runner.forget_all()
    _build_if_due(draft, [model.name for model in GRAPH.ordered(tables_by(None))])
    _refresh_running_facts(draft)


def _build_if_due(draft: Draft, tables: Iterable[str]) -> None:
    for table in tables:
        if table not in draft.built and draft.has_new_inputs(table):
            draft.put_part(draft.database, table, FIRST_PART, draft.runner.query(table))
            draft.runner.forget(table)
            draft.built.add(table)


def _refresh_running_facts(draft: Draft) -> None:
    tables, before, runner, database = draft.manifest.tables, draft.committed.tables, draft.runner, draft.database
    file = tables["task_facts"].get(RUNNING_PART) if draft.manifest.is_current("task_facts") else None
    if not file or not file.rows or all(tables[each] == before.get(each) for each in ("task_facts", "export_runs")):
        return
    runner.supply("task_facts", database.scan(GRAPH["task_facts"], [file]), is_stored=True)
    is_running = "task_key in (select task_key from task_facts)"
    activity = database.scan_parts(GRAPH["task_activity"], tables["task_activity"])
    parts = parts_in(database, f"({activity}) where {is_running}")
    for table in ("task_activity", "status_history", "observations"):
        runner.supply(
            table, f"from ({database.scan(GRAPH[table], map(tables[table].__getitem__, parts))}) where {is_running}"
        )
    draft.put_part(database, "task_facts", RUNNING_PART, runner.query("running_facts"))
    runner.forget_all()


def _build(draft: Draft, changed_tasks: str, tables: Collection[str], *, is_whole: bool, logs_spend: bool) -> None:
    of_tasks, of_trees = ([name for name in tables_by(each) if name in tables] for each in ("task", "tree"))
    draft.runner.supply("changed_tasks", changed_tasks, is_stored=True)
    draft.runner.forget_all(but=["changed_tasks"])
    _build_if_due(draft, PRICED_BY)
    changes = assign_parts(draft)
    if changes:
        draft.runner.forget_all(but=["changed_parts"])
        build_task_tables(draft, of_tasks, changes)
    parts = set(changes) | (set() if is_whole else add_remodelled_tasks(draft))
    if parts and of_trees:
        logs = appending_steps("tree") if logs_spend else []
        build_tree_tables(draft, of_trees, parts, is_whole=is_whole, logs=logs)


def build_under_terms(draft: Draft, terms: Row, tables: list[str]) -> None:
    """For a what-if: these tables alone, as they would be under another row of `terms`."""
    draft.append_rows("log_terms", [terms])
    build_again(draft, tables, logs_spend=False)
    draft.runner.forget_all()
    _build_if_due(draft, [table for table in tables if not GRAPH[table].declared.partition])
