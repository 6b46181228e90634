"""Committing one run, whose staged records go into the log, or a search, or a version of the terms."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from tasklake.graph.models import GRAPH, tables_behind
from tasklake.graph.runner import Row, Runner
from tasklake.lake.draft import Draft
from tasklake.lake.tables import appending_steps, build_again, build_changes
from tasklake.lake.writer import Writer

SLICE_COUNTS = ("request_count", "received_bytes", "deletion_count", "event_count", "reject_count")


class Run(msgspec.Struct, kw_only=True):
    """A row of `export_runs`."""

    run_number: int = 0
    scope: str
    parent: str
    filter: str | None = None
    mode: str | None = None
    outcome: str = "succeeded"
    error: str | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    recorded_at: datetime | None = None
    request_count: int = 0
    received_bytes: int = 0
    task_count: int = 0
    version_count: int = 0
    deletion_count: int = 0
    event_count: int = 0
    reject_count: int = 0
    unread_count: int | None = None
    # The project's number or id, where the replies spelled it otherwise than `parent` does. It goes to log_projects.
    alias: str | None = None
    # These are not logged.
    remark: str | None = None
    is_refused: bool = False

    def add(self, part: "Run") -> None:
        """Count in a later slice of events."""
        for name in SLICE_COUNTS:
            setattr(self, name, getattr(self, name) + getattr(part, name))
        self.unread_count = part.unread_count


class Staged(NamedTuple):
    """The records of a run. `supply` gives them to a runner as `staged_*`."""

    supply: Callable[[Runner], None]
    byte_count: int


class Outlook(msgspec.Struct):
    """What `status` needs to tell how long the remaining events will take."""

    seconds_per_task: float | None
    request_limit: int | None


def commit_run(
    writer: Writer,
    run: Run,
    staged: Staged,
    outlook: Outlook | None = None,
    first_terms: Row | None = None,
) -> None:
    """Commit the records, and fill in the run's counts.

    `first_terms` are for a lake that has no tasks yet, whose first are then priced only once.
    """
    with writer.draft(staged.byte_count) as draft:
        runner = draft.runner
        if first_terms:
            draft.append_rows("log_terms", [first_terms])
        staged.supply(runner)
        _bind(runner, run)
        if not _append_records(draft, run) and runner.values["is_repeated_import"]:
            writer.remove_strays()
            return
        build_changes(draft, runner.query("changed_tasks"))
        if run.alias:
            _append_project(draft, run.parent.split("/")[1], run.alias)
        if outlook:
            _append_slice(draft, draft.manifest.run_count, dict.fromkeys(SLICE_COUNTS, 0), outlook)
        _finish(writer, draft, run)


def commit_slice(writer: Writer, part: Run, staged: Staged, outlook: Outlook) -> None:
    """Commit more events for the run whose number `part` has. It lists no task, and so is no run of its own."""
    with writer.draft(staged.byte_count) as draft:
        staged.supply(draft.runner)
        _bind(draft.runner, part)
        _append_records(draft, part)
        build_changes(draft, draft.runner.query("changed_tasks"))
        counts = {name: getattr(part, name) for name in (*SLICE_COUNTS, "unread_count")}
        _append_slice(draft, part.run_number, counts, outlook)
        writer.commit_action(draft, "events")


def commit_outcome(writer: Writer, run: Run) -> None:
    """Record a failed run, or that a source is retired. It changes no task and no position."""
    with writer.draft() as draft:
        _finish(writer, draft, run)


def _bind(runner: Runner, run: Run) -> None:
    runner.bind(
        scope=run.scope,
        is_import=run.mode == "import",
        # Only a filter or an agent has an outside that a task can move to.
        may_leave_scope=run.mode == "full" and (bool(run.filter) or "/agents/" in run.parent),
        started_at=run.started_at,
        finished_at=run.finished_at,
    )
    runner.bind(**runner.row("scope_start"))


def _append_records(draft: Draft, run: Run) -> bool:
    """Returns whether the run tells the lake anything new about a task."""
    runner, added = draft.runner, {}
    for step in appending_steps(None):
        target, file = GRAPH[str(step.declared.appends_to)], None
        if not runner.is_skipped(step.name):
            runner.define(target.name)  # So that later steps read it as it was before this run.
            file = draft.append_log(target.name, runner.query(step.name))
        runner.supply(step.name, draft.database.scan(target, [file] if file else []))
        added[target.name] = file.rows if file else 0
    counts = runner.row("run_counts")
    run.task_count, run.deletion_count = counts["task_count"], counts["deletion_count"]
    run.version_count, run.event_count = added["log_versions"], added["log_events"]
    run.reject_count = added["log_rejects"]
    return bool(run.version_count or added["log_sightings"] or added["log_pieces"])


def _append_project(draft: Draft, *spellings: str) -> None:
    number, id = sorted(spellings, key=str.isdecimal, reverse=True)
    if number not in (row["project_number"] for row in draft.runner.records("logged_projects")):
        draft.append_rows("log_projects", [{"project": id, "project_number": number}])


def _append_slice(draft: Draft, export_run_number: int, counts: dict[str, int], outlook: Outlook) -> None:
    row = {"export_run_number": export_run_number} | counts | msgspec.structs.asdict(outlook)
    draft.append_rows("log_event_slices", [row])


def _finish(writer: Writer, draft: Draft, run: Run) -> None:
    run.run_number, run.recorded_at = draft.manifest.run_count, datetime.now(UTC)
    # Last of the log's files, so that a run found in it is known to be whole.
    draft.append_rows("log_export_runs", [msgspec.structs.asdict(run)])
    writer.commit(draft)


def commit_search(writer: Writer, rows: list[Row]) -> None:
    with writer.draft() as draft:
        draft.append_rows("log_searches", rows)
        if missing := draft.manifest.stale_tables():
            build_again(draft, missing, logs_spend=False)  # A first search found no task, so no run has made them.
        writer.commit_action(draft, "search")


def commit_terms(writer: Writer, row: Row, changed_columns: Collection[str]) -> None:
    with writer.draft() as draft:
        draft.append_rows("log_terms", [row])
        if tables := {*tables_behind(changed_columns), *draft.manifest.stale_tables()}:
            build_again(draft, tables, logs_spend=False)
        writer.commit_action(draft, "terms")
