"""Making the tables that depend on whole trees: who owns each token, when it was spent, and under which labels."""

from tasklake.errors import TasklakeError
from tasklake.lake.database import Database
from tasklake.lake.draft import Draft
from tasklake.lake.parts import rewrite_part, stale_parts
from tasklake.lake.schema import TABLES, TREE_TABLES
from tasklake_sql import read_sql

# The API allows 5. Work grows with depth, so a chain far beyond that is refused.
MAX_DEPTH = 100
INPUTS = ("tasks", "observations", "budget_attributions", "labels", "model_calls")
SHAPE_STEPS = ("listed", "lines", "ledgers", "nodes", "ancestry", "places")
SPEND_STEPS = ("named", "figures", "containers", "remainders", "stray_shares", "owned", "members", "subtrees")
TIME_STEPS = ("past_changes", "new_changes")


def build_tree_tables(draft: Draft, changed_parts: set[int], *, logs_spend: bool) -> None:
    database = draft.database
    parts = _choose_trees(draft, changed_parts)
    database.set(max_depth=MAX_DEPTH)
    database.materialize(*(f"trees/{step}" for step in SHAPE_STEPS))
    _refuse_deep_trees(database)
    database.materialize(*(f"trees/{step}" for step in SPEND_STEPS + TIME_STEPS))
    if logs_spend:
        draft.append_log("spend_changes", read_sql("commit/spend_changes"))
    for table in TREE_TABLES:
        _replace_rows(draft, table, parts)


def _replace_rows(draft: Draft, table: str, parts: set[int]) -> None:
    draft.database.execute(f"create table new_{table} as {read_sql(f'tables/{table}')}")
    draft.manifest.tables.setdefault(table, {})
    draft.in_threads(
        lambda database, part: rewrite_part(draft, database, table, part, "affected"),
        stale_parts(draft, draft.database, table, parts, "affected"),
    )
    draft.database.drop(f"new_{table}")


def _choose_trees(draft: Draft, parts: set[int]) -> set[int]:
    """Point the `tree_*` views at every tree that a changed task is, or was, a part of. Returns their parts."""
    database = draft.database
    old_files = draft.committed.tables.get("task_spend", {})
    if not old_files:
        _view_inputs(draft, parts, only_affected=False)
        return parts
    database.view("old_task_spend", database.scan_parts(TABLES["task_spend"], old_files))
    database.execute("create table affected as select task_key from changed_parts")
    _view_inputs(draft, parts, only_affected=True)
    database.execute(f"create table seeds as from affected union ({read_sql('trees/referenced')})")
    while database.row("select count(*) from seeds")[0]:
        database.materialize("trees/relatives")
        database.execute("insert into affected (from seeds union select task_key from relatives) except from affected")
        parts |= set(database.column("select distinct part from relatives"))
        _view_inputs(draft, parts, only_affected=True)
        database.execute(f"create or replace table seeds as {read_sql('trees/referenced')}")
    return parts


def _view_inputs(draft: Draft, parts: set[int], only_affected: bool) -> None:
    for table in INPUTS:
        files = {part: file for part, file in draft.manifest.tables[table].items() if part in parts}
        rows = draft.database.scan_parts(TABLES[table], files)
        draft.database.view(
            f"tree_{table}", f"from ({rows}) semi join affected using (task_key)" if only_affected else rows
        )


def _refuse_deep_trees(database: Database) -> None:
    if keys := database.column(f"select task_key from places join listed using (id) where depth > {MAX_DEPTH} limit 1"):
        raise TasklakeError(
            f"{keys[0]} has a chain of parents longer than the limit of {MAX_DEPTH}; the API allows 5. "
            "Nothing was committed. Check where these tasks come from, or leave them out with --filter."
        )
