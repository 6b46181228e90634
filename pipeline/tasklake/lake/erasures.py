"""Erasing tasks' free text, in three commits: the erasure, the files without the text, and that no copy is left.

From the first on, no text of those tasks is taken in, and any writer that finds no third does the rest.
"""

import logging
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from hashlib import sha256

import duckdb
import msgspec

from tasklake.api.names import ProjectIds
from tasklake.api.tasks import Text, Version
from tasklake.graph.models import GRAPH
from tasklake.lake.database import Database
from tasklake.lake.draft import Draft
from tasklake.lake.manifest import DataFile, Manifest, forget_erased_copies, run_range
from tasklake.lake.projects import bind_projects, project_ids
from tasklake.lake.writer import Writer, publish
from tasklake.storage.base import SCRATCH, Storage
from tasklake.text import counted

log = logging.getLogger(__name__)

# Beside these columns, and the jobs that are named after a title, only log_texts holds free text.
TEXT_COLUMNS = {
    "tasks": ("title", "summary", "status_detail"),
    "goals": ("display_name", "spec"),
    "verifiers": ("criteria",),
    "task_facts": ("title",),
}
TEXT_FOLDERS = ("log/texts/", *(f"store/{table}/" for table in TEXT_COLUMNS))
# Earlier formats kept the text within the versions.
DAMAGED_TEXTS = ("damaged/log/texts", "damaged/log/versions")
IS_ERASED = "task_key in (select task_key from unfinished_erasures)"


class ErasedTasks:
    """Held as sorted digests of their keys, since `keep_text_days` may have erased millions."""

    def __init__(self, database: Database, manifest: Manifest) -> None:
        self._digests = array("q")
        self._ids = ProjectIds()
        if manifest.log_files("log_erasures"):
            with database.cursor() as own:
                runner = own.runner_over(manifest)
                self._ids = project_ids(runner)
                for (digests,) in runner.relation("erased_digests").iter_rows():
                    self._digests.extend(digests)

    def drop_text(self, versions: Iterable[Version]) -> None:
        """Change those of erased tasks, in place."""
        for version in versions if self._digests else ():
            if version.task_key in self:
                version.text = version.text_digest = None

    def __contains__(self, task_key: str) -> bool:
        digest = int(sha256(self._ids.name_by_id(task_key).encode()).hexdigest()[:15], 16)  # As in digest_of_key.
        place = bisect_left(self._digests, digest)
        return place < len(self._digests) and self._digests[place] == digest


class _Staged(msgspec.Struct):
    task_key: str
    text: Text | None = None


def erase_tasks(writer: Writer, tasks: str) -> int:
    """Erase the tasks of a query with the columns of `tasks_to_erase`. Returns how many were not erased before."""
    with writer.draft() as draft:
        count = _record(writer, draft, tasks)
    resume_erasures(writer, is_interrupted=False)
    return count


def expire_text(writer: Writer, keep_text_days: int | None, now: datetime | None = None) -> None:
    """Erase the tasks that ended that many days before `now`, or else before the last export by the server's clock."""
    if keep_text_days is None or not writer.manifest.run_count:
        return
    with writer.draft() as draft:
        draft.runner.bind(keep_text_days=keep_text_days, expiry_at=now)
        if not draft.runner.row("is_expiry_due")["is_due"]:
            return
        count = _record(writer, draft, f"from {draft.runner.define('expired_tasks')}")
    resume_erasures(writer, is_interrupted=False)
    log.info("Erased the text of %s, as keep_text_days is %d.", counted(count, "ended task"), keep_text_days)


def resume_erasures(writer: Writer, is_interrupted: bool = True) -> None:
    if is_unfinished(writer.manifest):
        if is_interrupted:
            log.info("Finishing an erasure that was interrupted.")
        finish_erasures(writer, writer.manifest.last_run("log_finished_erasures"))
    forget_erased_copies(writer.storage, writer.manifest)


def is_unfinished(manifest: Manifest) -> bool:
    return manifest.last_run("log_erasures") > manifest.last_run("log_finished_erasures")


def finish_erasures(writer: Writer, after_run: int) -> None:
    """Remove the text of the tasks that were erased after that run. Each step can be repeated."""
    with writer.draft() as draft:
        draft.runner.bind(finished_run=after_run)
        draft.runner.define("unfinished_erasures")
        _remove_text(draft)
        if set(draft.manifest.files()) != set(draft.committed.files()):
            writer.commit_action(draft, "erase")
    publish(writer.storage, writer.manifest)
    with writer.draft() as draft:
        draft.runner.bind(finished_run=after_run)
        _clear_copies(writer, draft)
        draft.append_rows("log_finished_erasures", [{}])
        writer.commit_action(draft, "erase")


def staged_texts(storage: Storage) -> Iterator[tuple[str, str | None, Text | None]]:
    """The path, task and text of each version that an unfinished run has left. A broken line has no task."""
    for path in storage.sizes("staging"):
        if path.rpartition("/")[2].startswith("versions-") and not path.startswith(f"{SCRATCH}/"):
            for line in (storage.read(path) or b"").splitlines():
                try:
                    staged = msgspec.json.decode(line, type=_Staged)
                    yield path, staged.task_key, staged.text
                except (msgspec.DecodeError, UnicodeError):
                    yield path, None, None


def _record(writer: Writer, draft: Draft, tasks: str) -> int:
    bind_projects(draft.runner, draft.runner.records("logged_projects"))
    draft.runner.supply("tasks_to_erase", tasks)
    if not (
        file := draft.append_log("log_erasures", draft.runner.query("new_erasures", recorded_at=datetime.now(UTC)))
    ):
        return 0
    writer.commit_action(draft, "erase")
    return file.rows


def _remove_text(draft: Draft) -> None:
    """Only the files that hold any are written again."""
    draft.manifest.log["texts"] = list(
        filter(None, (_without_erased(draft, file) for file in draft.manifest.log_files("log_texts")))
    )
    for table, columns in TEXT_COLUMNS.items():
        blanked = ", ".join(f"if({IS_ERASED}, null, {name}) as {name}" for name in columns)
        _change_rows(draft, table, f"{IS_ERASED} and coalesce({', '.join(columns)}) is not null", blanked)
    draft.runner.forget("tasks", "task_facts")
    renamed = draft.runner.define("renamed_jobs")
    is_renamed = f"task_key in (select task_key from {renamed})"
    new_job = f"(select new_job from {renamed} where {renamed}.task_key = old.task_key)"
    _change_rows(draft, "task_facts", is_renamed, f"if({is_renamed}, {new_job}, job) as job")


def _change_rows(draft: Draft, table: str, condition: str, replacements: str) -> None:
    database = draft.database
    for part, file in list(draft.manifest.tables[table].items()):
        if _has_rows(database, file.path, condition):
            draft.refuse_damaged(file)
            rows = f"select * replace ({replacements}) from {database.parquet([file.path])} as old"
            draft.put_part(database, table, part, rows)


def _without_erased(draft: Draft, file: DataFile) -> DataFile | None:
    if not _has_rows(draft.database, file.path, IS_ERASED):
        return file
    draft.refuse_damaged(file)
    kept = f"from ({draft.database.scan(GRAPH['log_texts'], [file])}) where not {IS_ERASED}"
    with draft.database.in_order():
        return draft.write_log_file("log_texts", kept, *run_range(file.path))


def _has_rows(database: Database, path: str, condition: str) -> bool:
    return bool(
        database.connection.execute(f"select 1 from {database.parquet([path])} where {condition} limit 1").fetchall()
    )


def _clear_copies(writer: Writer, draft: Draft) -> None:
    """What the manifest does not count as the lake. An old file goes without the grace that readers otherwise have."""
    storage = writer.storage
    bind_projects(draft.runner, draft.runner.records("logged_projects"))
    draft.runner.define("unfinished_erasures")
    writer.manifest.superseded = [old for old in writer.manifest.superseded if not _may_hold_text(draft, old.path)]
    writer.remove_strays()
    # The run that staged such a file starts afresh.
    erased = ErasedTasks(draft.database, writer.manifest)
    storage.remove(
        {path for path, task_key, text in staged_texts(storage) if not task_key or (text and task_key in erased)}
    )
    if damaged := [path for folder in DAMAGED_TEXTS for path in storage.sizes(folder)]:
        log.warning("Removing files in %s/damaged, as they may hold erased text.", storage.url)
        storage.remove(damaged)
    storage.prune_cache(file.path for file in writer.manifest.files())


def _may_hold_text(draft: Draft, path: str) -> bool:
    if path.startswith("store/task_facts/"):
        return True  # A job may have its name from the title of a task in another file.
    try:
        # A copy may be from before the lake knew its project's id.
        is_erased = "name_by_id(task_key) in (select task_key from unfinished_erasures)"
        return path.startswith(TEXT_FOLDERS) and _has_rows(draft.database, path, is_erased)
    except duckdb.Error:
        return True
