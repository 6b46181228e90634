"""Making the tables that depend on whole trees: who owns each token, when it was spent, and under which labels."""

import math
from collections.abc import Callable
from functools import partial

from tasklake.errors import TasklakeError
from tasklake.graph.models import GRAPH, Model, terms_behind
from tasklake.graph.runner import Purpose, Row, Runner, records_of
from tasklake.lake.database import Database
from tasklake.lake.draft import Draft
from tasklake.lake.manifest import FIRST_PART, RUNNING_PART
from tasklake.lake.parts import Built, parts_in, store_rows, tables_by, write_changes

FEW_TASKS, MOST_TASKS_PER_BATCH = 10_000, 60_000
CALLS_PER_TASK = 2
IS_AFFECTED = "task_key in (select task_key from affected_tasks)"


def build_tree_tables(draft: Draft, tables: list[str], parts: set[int], *, is_whole: bool, logs: list[Model]) -> None:
    """Build every tree if `is_whole`, and otherwise those of the changed tasks. `logs` are steps to add to the log."""
    condition = "true" if is_whole else IS_AFFECTED
    _narrow(draft, parts, condition)
    if not is_whole:
        parts = _find_affected(draft, parts)
    batches = _batches(draft.runner, _task_weight(draft, parts))
    _build_batches(
        draft, tables, parts, logs, [partial(_batch_runner, draft, each, parts, condition) for each in batches]
    )


def price_again(draft: Draft, tables: list[str]) -> None:
    """Make tables that follow from the terms, which have been dropped, from the files of all the others."""
    if not tables:
        return
    files = draft.manifest.tables["task_spend"]
    draft.runner.supply("previous_task_spend", draft.database.scan_parts(GRAPH["task_spend"], files))
    batches = records_of(draft.runner.defined_relation("priced_trees").aggregate("batch, list(distinct part) as parts"))
    empty = [{"batch": FIRST_PART, "parts": []}]
    _build_batches(draft, tables, set(files), [], [partial(_pricing_runner, draft, each) for each in batches or empty])


def add_remodelled_tasks(draft: Draft) -> set[int]:
    """A change of an agent's model is a change to the trees that it prices. Returns the parts of their tasks."""
    runner, database, before = draft.runner, draft.database, draft.committed.tables
    if "agents" not in draft.built:
        return set()
    runner.supply("previous_agents", database.scan(GRAPH["agents"], before.get("agents", {}).values()))
    if not runner.count("new_agent_periods"):
        return set()
    runner.supply("spend_entries", database.scan_parts(GRAPH["spend_entries"], before["spend_entries"]))
    parts = parts_in(database, runner.define("remodelled_tasks"))
    tasks = f"select task_key from {runner.define('changed_parts')} union select task_key from remodelled_tasks"
    runner.supply("affected_tasks", tasks, is_stored=True)
    runner.forget("spend_entries")
    return parts


def _build_batches(
    draft: Draft, tables: list[str], parts: set[int], logs: list[Model], batches: list[Callable[[Database], Runner]]
) -> None:
    pieces: dict[str, list[Built]] = {table: [] for table in tables}
    priced = [table for table in tables if terms_behind(table)]
    for step in logs:
        draft.database.connection.execute(f"create table built_{step.name} as {GRAPH[_target(step)].empty_query}")

    def keep(runner: Runner, names: list[str]) -> None:
        """Each table's rows are stored once, where both the later tables and the writing of parts read them."""
        for table in GRAPH.ordered(names):
            built = store_rows(
                runner, table.name, runner.define("fact_parts" if table.name == "task_facts" else "member_parts")
            )
            pieces[table.name].append(built)
            runner.supply(table.name, f"select * exclude (part) from ({built.query})")

    def build(database: Database, new_runner: Callable[[Database], Runner]) -> None:
        runner = new_runner(database)
        runner.bind(running_part=RUNNING_PART)
        if "task_spend" in tables:
            _refuse_overlong_chains(runner)
        for step in logs:
            runner.connection.execute(f"insert into built_{step.name} by name {runner.query(step.name)}")
        keep(runner, [table for table in tables if table not in priced])
        # Pricing needs the memory of the steps behind those.
        runner.forget_all(but=["member_parts", *(model.name for table in priced for model in GRAPH.inputs_of(table))])
        keep(runner, priced)

    draft.in_threads(build, batches)
    for step in logs:
        draft.append_log(_target(step), f"from built_{step.name}")
    built = {
        table: Built(" union all ".join(each.query for each in some), sum(each.row_count for each in some))
        for table, some in pieces.items()
    }
    write_changes(draft, built, parts, draft.runner.define("affected_tasks"))


def _target(step: Model) -> str:
    assert step.declared.appends_to is not None
    return step.declared.appends_to


def _find_affected(draft: Draft, parts: set[int]) -> set[int]:
    """Fill `affected_tasks` with every tree that a changed task is, or was, a part of. Returns their parts."""
    runner = draft.runner
    previous = draft.database.scan_parts(GRAPH["task_spend"], draft.committed.tables["task_spend"])
    runner.supply("previous_task_spend", previous)
    runner.supply("seed_tasks", f"from affected_tasks union {runner.query('referenced_tasks')}", is_stored=True)
    while runner.count("seed_tasks"):
        parts = parts | parts_in(draft.database, runner.define("former_relatives"))
        runner.supply("affected_tasks", runner.query("widened_tasks"), is_stored=True)
        _narrow(draft, parts, IS_AFFECTED)
        runner.supply("seed_tasks", runner.query("referenced_tasks"), is_stored=True)
    return parts


def _narrow(draft: Draft, parts: set[int], condition: str) -> None:
    """Let the draft's runner see only these rows of the tables that finding trees reads."""
    if condition == IS_AFFECTED and "affected_tasks" not in draft.runner.defined:
        draft.runner.supply("affected_tasks", "select task_key from changed_parts", is_stored=True)
    supplier = _supplier(draft, draft.database, parts, condition)
    for model in (*GRAPH.inputs_of("referenced_tasks"), *GRAPH.inputs_of("tree_batches")):
        if model.kind in ("table", "supplied") and (rows := supplier(model)):
            draft.runner.supply(model.name, rows)


def _task_weight(draft: Draft, parts: set[int]) -> float:
    """How many tasks with no model calls take as much memory as an average one of these parts."""
    calls, tasks = (
        sum(file.rows for part, file in draft.manifest.tables[table].items() if part in parts)
        for table in ("model_calls", "tasks")
    )
    return 1 + calls / max(tasks, 1) / CALLS_PER_TASK


def _batches(runner: Runner, task_weight: float) -> list[Row]:
    """Sets of whole trees that fit in memory, with the parts that hold them. An empty one stands for all in one."""
    task_count = runner.count("task_parts")
    if task_count * task_weight <= FEW_TASKS:
        return [{}]
    # An even number of equal batches keeps both threads busy to the end.
    size = math.ceil(task_count / 2 / math.ceil(task_count * task_weight / 2 / MOST_TASKS_PER_BATCH))
    runner.bind(tasks_per_batch=size)
    return records_of(
        runner.defined_relation("tree_batches").aggregate("batch, list(distinct part) as parts").order("batch")
    )


def _batch_runner(draft: Draft, batch: Row, parts: set[int], condition: str, database: Database) -> Runner:
    if batch:
        parts = set(batch["parts"])
        condition = f"hash(task_key) in (select task_hash from tree_batches where batch = {batch['batch']})"
    runner = Runner(database.connection, _supplier(draft, database, parts, condition), Purpose.WRITING, "temp")
    runner.bind(**draft.runner.values)
    return runner


def _pricing_runner(draft: Draft, batch: Row, database: Database) -> Runner:
    in_batch = f"hash(task_key) in (select task_hash from priced_trees where batch = {batch['batch']})"

    def supplier(model: Model) -> str | None:
        table = "task_spend" if model.name == "member_parts" else model.name
        if table not in draft.manifest.tables or not GRAPH[table].declared.partition:
            return draft.stored(model)
        files = {part: file for part, file in draft.manifest.tables[table].items() if part in batch["parts"]}
        columns = model.select_list or "task_key, part"
        return f"select {columns} from ({database.scan_parts(GRAPH[table], files)}) where {in_batch}"

    return Runner(database.connection, supplier, Purpose.WRITING, "temp")


def _supplier(draft: Draft, database: Database, parts: set[int], condition: str) -> Callable[[Model], str | None]:
    """The log, the tables with no partition, and the chosen rows of those that were built a task at a time."""
    task_tables = tables_by("task")

    def supplier(model: Model) -> str | None:
        table = "tasks" if model.name == "task_parts" else model.name
        if table not in task_tables:
            return draft.stored(model) if not model.declared.partition else None
        files = {part: file for part, file in draft.manifest.tables[table].items() if part in parts}
        return f"select {model.select_list} from ({database.scan_parts(GRAPH[table], files)}) where {condition}"

    return supplier


def _refuse_overlong_chains(runner: Runner) -> None:
    for row in runner.records("overlong_chains")[:1]:
        raise TasklakeError(
            f"{row['task_key']} has a chain of parents longer than the limit of {row['max_depth']}; the API allows 5. "
            "Nothing was committed. Check where these tasks come from, or leave them out with --filter."
        )
