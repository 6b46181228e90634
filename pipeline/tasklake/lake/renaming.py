"""Naming each project by its id in the whole log, once that is known, so that each task has one key."""

import logging

from tasklake.graph.models import GRAPH, Model
from tasklake.graph.runner import Row
from tasklake.lake.draft import Draft
from tasklake.lake.erasures import finish_erasures, is_unfinished
from tasklake.lake.manifest import DataFile, log_folder, run_range
from tasklake.lake.projects import bind_projects
from tasklake.lake.tables import build_again
from tasklake.lake.writer import Writer
from tasklake.text import some_of

log = logging.getLogger(__name__)

NAMES = ("task_key", "root_key", "consumer_key", "agent_key", "scope", "parent", "wildcard")
# What each column that depends on a project's spelling becomes.
RENAMED = {name: f"name_by_id({name})" for name in NAMES} | {
    "project": "project_by_id(project)",
    "facts": "facts_by_id(facts)",
    "key_digest": "digest_of_key(name_by_id(task_key))",
    "subject_hash": "coalesce((select new_hash from renamed_subjects where old_hash = subject_hash), subject_hash)",
}


def name_projects_by_id(writer: Writer) -> list[Row]:
    """In one commit, which makes every table again. Returns the rows of `project_numbers` that needed it, if any."""
    if not writer.manifest.run_count:
        return []
    with writer.draft() as draft:
        numbers = {row["project_number"] for row in draft.runner.records("numbers_in_use")}
        known = draft.runner.records("project_numbers") if numbers else []
        if not (pairs := [row for row in known if row["project_number"] in numbers]):
            return []
        names = some_of(map("{project} for {project_number}".format_map, pairs))
        log.info("Naming projects by their ids in the whole lake: %s.", names)
        bind_projects(draft.runner, pairs)
        _rename_in_log(draft)
        draft.append_rows("log_projects", pairs)
        build_again(draft, GRAPH.of_kind("table"), logs_spend=True)
        writer.commit_action(draft, "rename")
    writer.remove_replaced_log()
    if is_unfinished(writer.manifest):
        finish_erasures(writer, after_run=0)
    return pairs


def _rename_in_log(draft: Draft) -> None:
    runner = draft.runner
    for name in ("digest_of_key", "facts_by_id", "renamed_subjects"):
        runner.define(name)
    has_twins = runner.count("twin_tasks") > 0
    renamed = {}
    for name, model in GRAPH.of_kind("log").items():
        if RENAMED.keys() & model.types.keys() and name != "log_projects":
            merged = f"merged_{log_folder(name)}"
            twins = runner.define(merged) if has_twins and merged in GRAPH else None
            files = (_renamed(draft, model, file, twins) for file in draft.manifest.log_files(name))
            renamed[log_folder(name)] = list(filter(None, files))
    draft.manifest.log |= {folder: files for folder, files in renamed.items() if folder in draft.manifest.log}
    if has_twins:  # A task that was erased under one key may have text under the other.
        draft.manifest.log.pop(log_folder("log_finished_erasures"), None)
    runner.forget_all()


def _renamed(draft: Draft, model: Model, file: DataFile, merged_twins: str | None) -> DataFile | None:
    """The file itself, if none of its rows changes."""
    rows, (first, last) = f"({draft.database.scan(model, [file])})", run_range(file.path)
    changes = {name: change for name, change in RENAMED.items() if name in model.types}
    tests = [f"{change} <> {name}" for name, change in changes.items()]
    query = f"select * replace ({', '.join(f'{change} as {name}' for name, change in changes.items())}) from {rows}"
    if merged_twins:
        tests += [is_twin := "task_key in (select task_key from twin_tasks)"]
        query += (
            f" where not {is_twin} union all by name from {merged_twins} where run_number between {first} and {last}"
        )
    if not draft.database.connection.execute(f"select 1 from {rows} where {' or '.join(tests)} limit 1").fetchall():
        return file
    draft.refuse_damaged(file)
    with draft.database.in_order():
        return draft.write_log_file(model.name, query, first, last)
