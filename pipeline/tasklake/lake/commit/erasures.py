"""Erasing tasks' free text, in three commits: the erasure, the files without the text, and that no copy is left.

From the first on, no text of those tasks is taken in, and any writer that finds no third does the rest.
"""

import logging
from datetime import UTC, datetime

from tasklake.lake.commit.publish import publish
from tasklake.lake.commit.text_copies import clear_copies
from tasklake.lake.commit.text_removal import remove_text
from tasklake.lake.commit.writer import Writer
from tasklake.lake.draft import Draft, run_range
from tasklake.lake.erased_copies import forget_erased_copies
from tasklake.lake.manifest import Manifest
from tasklake.lake.projects import bind_projects
from tasklake.text import counted

log = logging.getLogger(__name__)


def erase_tasks(writer: Writer, tasks: str) -> int:
    """Erase the tasks of a query with the columns of `tasks_to_erase`. Returns how many were not erased before."""
    with writer.draft() as draft:
        count = _record(writer, draft, tasks)
    if count:
        finish_erasures(writer, finished_run(writer.manifest))
    return count


def expire_text(writer: Writer, keep_text_days: int | None, now: datetime | None = None) -> None:
    """Erase the tasks that ended that many days before `now`, or else before the last export by the server's clock."""
    if keep_text_days is None or not writer.manifest.run_count:
        return
    with writer.draft() as draft:
        if not draft.runner.row("is_expiry_due", keep_text_days=keep_text_days, expiry_at=now)["is_due"]:
            return
        count = _record(writer, draft, f"from {draft.runner.define('expired_tasks')}")
    finish_erasures(writer, finished_run(writer.manifest))
    log.info("Erased the text of %s, as keep_text_days is %d.", counted(count, "ended task"), keep_text_days)


def resume_erasures(writer: Writer) -> None:
    if is_unfinished(writer.manifest):
        log.info("Finishing an erasure that was interrupted.")
        finish_erasures(writer, finished_run(writer.manifest))
    forget_erased_copies(writer.storage, writer.manifest)


def finish_erasures(writer: Writer, after_run: int) -> None:
    """Remove the text of the tasks that were erased after that run. Each step can be repeated."""
    with writer.draft() as draft:
        draft.runner.bind(finished_run=after_run)
        if remove_text(draft):
            writer.commit_action(draft, "erase")
    publish(writer.storage, writer.manifest)
    with writer.draft() as draft:
        draft.runner.bind(finished_run=after_run)
        clear_copies(writer, draft)
        row = {"run_number": draft.manifest.run_count, "recorded_at": datetime.now(UTC)}
        draft.append_rows("log_finished_erasures", [row])
        writer.commit_action(draft, "erase")


def is_unfinished(manifest: Manifest) -> bool:
    return last_run(manifest, "log_erasures") > finished_run(manifest)


def finished_run(manifest: Manifest) -> int:
    """Every erasure before this run is finished."""
    return last_run(manifest, "log_finished_erasures")


def last_run(manifest: Manifest, name: str) -> int:
    """From the names of the files, so that none has to be read."""
    return max((run_range(file.path)[1] for file in manifest.log_files(name)), default=0)


def _record(writer: Writer, draft: Draft, tasks: str) -> int:
    bind_projects(draft.runner, draft.runner.records("logged_projects"))
    draft.runner.supply("tasks_to_erase", tasks)
    draft.runner.bind(recorded_at=datetime.now(UTC))
    if not (file := draft.append_log("log_erasures", draft.runner.query("new_erasures"))):
        return 0
    writer.commit_action(draft, "erase")
    return file.rows
