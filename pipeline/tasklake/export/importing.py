"""Importing saved replies, through the same checks, staging and commit as an export."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tasklake.api.names import ProjectIds
from tasklake.api.tasks import read_tasks
from tasklake.errors import UsageError
from tasklake.export.outcome import SET_ASIDE, Outcome
from tasklake.export.saved_files import read_records
from tasklake.export.staging import Checkpoint, Staging, clear_staging, supply_staged
from tasklake.finance.recording import first_terms, record_terms
from tasklake.lake.commit.erased_tasks import ErasedTasks
from tasklake.lake.commit.erasures import expire_text
from tasklake.lake.commit.renaming import name_projects_by_id
from tasklake.lake.commit.runs import Run, commit_run
from tasklake.lake.commit.upgrade import open_upgraded
from tasklake.lake.projects import project_ids
from tasklake.settings import Settings
from tasklake.storage.places import open_storage

FOLDER = "staging/import"
NOT_YET_KNOWN = datetime(1970, 1, 1, tzinfo=UTC)


def import_files(settings: Settings, paths: Sequence[Path], observed_at: datetime | None) -> Outcome:
    """All the files make one run, so one that can't be read leaves the lake unchanged."""
    storage = open_storage(settings.lake)
    with open_upgraded(storage) as writer:
        try:
            staging = Staging(storage, FOLDER, Checkpoint(), ErasedTasks(storage, writer.manifest))
            with writer.draft() as draft:
                ids = project_ids(draft.runner) if writer.manifest.run_count else ProjectIds()
            newest = _stage(staging, paths, not settings.no_text, ids)
            moment = observed_at or newest
            if moment is None and staging.checkpoint.chunks:
                raise UsageError("No task in the files has an updateTime. Say when they were saved: --observed-at.")
            run = Run(scope="import", parent="import", mode="import", started_at=moment, finished_at=moment)
            run.scope += f"@{moment.astimezone(UTC).isoformat()}" if moment else ""
            supply = partial(supply_staged, storage=storage, checkpoint=staging.checkpoint, observed_at=moment)
            commit_run(writer, run, supply, first_terms=first_terms(writer, settings))
        finally:
            clear_staging(storage, FOLDER)
        name_projects_by_id(writer)
        outcome = Outcome([run], SET_ASIDE if run.reject_count else 0)
        outcome.note_terms(record_terms(writer, settings))
        expire_text(writer, settings.keep_text_days, datetime.now(UTC))
    return outcome


def _stage(staging: Staging, paths: Sequence[Path], with_text: bool, ids: ProjectIds) -> datetime | None:
    """Returns the newest updateTime."""
    newest = None
    for path in paths:
        for records in read_records(path):
            versions, rejects = read_tasks(records, with_text)
            for version in versions:
                version.task_key = ids.name_by_id(version.task_key)
            times = [datetime.fromisoformat(each.updated_at) for each in versions if each.updated_at]
            newest = max([*times, newest] if newest else times, default=None)
            staging.add_tasks(versions, rejects, NOT_YET_KNOWN)
    staging.close()
    return newest
