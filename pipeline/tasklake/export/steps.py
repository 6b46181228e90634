"""Fetching and committing, in rounds. `run.py` puts that together with what follows an export."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby

import msgspec

from tasklake.api.findings import Finding
from tasklake.api.names import ANY, RETIRED_BECAUSE, is_loopback, parse_endpoint, parse_parent
from tasklake.errors import TasklakeError, UsageError, as_failure
from tasklake.export.backfill import Backfill
from tasklake.export.event_queue import Turn
from tasklake.export.fetch import Fetched, Job, new_run
from tasklake.export.outcome import SET_ASIDE, Outcome
from tasklake.export.scope import Fetching, Scope
from tasklake.export.sources import Sources
from tasklake.export.staging import clear_abandoned_staging, clear_staging, staged_in
from tasklake.finance.recording import first_terms, record_terms
from tasklake.lake.erasures import expire_text
from tasklake.lake.manifest import DEMO_NOTICE, find_manifest
from tasklake.lake.renaming import name_projects_by_id
from tasklake.lake.runs import Outlook, commit_outcome, commit_run, commit_search, commit_slice
from tasklake.lake.writer import Writer, refuse_mixing
from tasklake.reports.options import ReaderSettings
from tasklake.storage import open_storage

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 4
NO_TASK = (
    "No task was found in any source. Either there is none, or this account is not allowed to see any: Google may "
    "list only the tasks of agents that the account owns. Compare with an account that can see a task."
)

# The emulator's other projects have names that start with it.
EMULATED_PROJECT = "tasklake-emulated"


class Export:
    """Hands out jobs to fetch, and commits their results one at a time: first every listing, then slices of events."""

    def __init__(self, writer: Writer, fetching: Fetching, reading: ReaderSettings, *, keeps_failures: bool) -> None:
        """A failed first export leaves no lake, unless it `keeps_failures`, so as to send `export_failed` once."""
        self._writer = writer
        self._fetching = fetching
        self._reading = reading
        self._keeps_failures = keeps_failures
        self._results: list[Fetched] = []
        self._slowed_to: dict[str, float] = {}
        self._terms_fault: str | None = None
        self._sources = Sources(scopes_of(fetching), fetching)
        clear_abandoned_staging(writer.storage)
        if writer.manifest.run_count:
            with writer.draft() as draft:
                self._sources.recall(draft.runner)
        self._waiting = self._search()
        if writer.manifest.run_count:
            self._commit_search()  # It may have shown the id of a project that the lake has by number.
        self._backfill = Backfill(self._waiting, fetching.event_requests)

    def rounds(self) -> Iterator[list[Job]]:
        """The jobs of a round can be fetched side by side. The next round is made once they are committed."""
        yield from self._listings()
        # The listings have shown the server's time, by which a search may be due.
        server_time = max(filter(None, (each.run.finished_at for each in self._results)), default=None)
        found = self._search(server_time)
        listed = {self._sources.by_id(each.scope) for each in self._results}
        self._waiting = [scope for scope in found if scope not in listed]
        yield from self._listings()
        self._settle_sources()
        self._terms_fault = record_terms(self._writer, self._reading)
        self._backfill.begin(self._sources.by_id)
        while turns := self._backfill.take_turns():
            yield [self._job((scope,), self._fetching, turn) for scope, turn in turns]

    def _listings(self) -> Iterator[list[Job]]:
        fetching = self._fetching
        while self._waiting:
            scopes, self._waiting = sorted(self._waiting, key=lambda scope: scope.parent.location_name), []
            groups = [tuple(group) for _, group in groupby(scopes, key=lambda scope: scope.parent.location_name)]
            yield [self._job(group, fetching, Turn(self._backfill.limit_of(group[-1]))) for group in groups]
            fetching = msgspec.structs.replace(fetching, full=False)

    def _job(self, scopes: tuple[Scope, ...], fetching: Fetching, turn: Turn) -> Job:
        return Job(
            scopes, self._writer.storage.url, fetching, turn, self._slowed_to.get(scopes[0].parent.location_name)
        )

    def _search(self, server_time: datetime | None = None) -> list[Scope]:
        if self._sources.search(self._writer.manifest.is_demo, server_time):
            settle_kind(self._writer, self._fetching, self._sources.findings)
        return self._sources.scopes()

    def _commit_search(self) -> None:
        if rows := self._sources.take_log_rows():
            commit_search(self._writer, rows)
            name_projects_by_id(self._writer)

    def _settle_sources(self) -> None:
        """Record what the listings have shown of the projects: their ids, and which of them have ended."""
        sources, refused = self._sources, [each.scope for each in self._results if each.run.is_refused]
        sources.learn((each.scope.parent.project, each.run.alias) for each in self._results if each.run.alias)
        sources.learn((row["project"], row["project_number"]) for row in name_projects_by_id(self._writer))
        sources.look_for_deletions([scope.parent for scope in refused], self._writer.manifest.is_demo)
        for scope, cause in sources.to_retire(refused).items():
            commit_outcome(self._writer, msgspec.structs.replace(new_run(scope), outcome=cause))
            log.warning("%s is retired, as %s. The lake keeps its past.", scope, RETIRED_BECAUSE[cause])
        self._results = [
            each for each in self._results if not (each.run.is_refused and sources.retirement_of(each.scope))
        ]
        for each in self._results:
            each.scope = sources.by_id(each.scope)
            each.run.scope, each.run.parent = str(each.scope), str(each.scope.parent)
        # A first export that only fails leaves no lake.
        if self._is_lake or not (self._results or sources.error()):
            self._commit_search()

    def commit(self, fetched: Fetched) -> None:
        self._note_pace(fetched)
        try:
            self._store(fetched)
        except (TasklakeError, OSError) as failure:
            error = as_failure(failure)
            run = msgspec.structs.replace(fetched.run, version_count=0, deletion_count=0, event_count=0, reject_count=0)
            fetched.run = msgspec.structs.replace(run, outcome="failed", error=str(error), mode=None)
            fetched.exit_status = error.exit_status
        if fetched.run.error:
            self._results.append(fetched)
            self._backfill.leave_out(fetched.scope)
            return
        if not fetched.is_slice:
            self._note_listing(fetched)
        if fetched.reading and not fetched.was_resumed:
            self._backfill.note(fetched.scope, fetched.run, fetched.reading, fetched.is_slice)

    def _store(self, fetched: Fetched) -> None:
        if not fetched.checkpoint:
            return
        staged = staged_in(self._writer.storage, fetched.checkpoint)
        reading = fetched.reading
        outlook = Outlook(reading.seconds_per_task if reading else None, self._fetching.event_requests)
        if not fetched.is_slice:
            leaves_events = reading and reading.left_count != 0 and reading.has_events is not False
            terms = first_terms(self._writer, self._reading)
            commit_run(self._writer, fetched.run, staged, outlook if leaves_events else None, terms)
        elif fetched.run.request_count:
            self._writer.begin_session()
            commit_slice(self._writer, fetched.run, staged, outlook)
        clear_staging(self._writer.storage, fetched.scope.staging_folder)

    def _note_pace(self, fetched: Fetched) -> None:
        if not fetched.slowed_to:
            return
        location = fetched.scope.parent.location_name
        if not self._slowed_to:
            log.warning("The quota of %s ran out (HTTP 429), so the export has slowed down.", location)
        self._slowed_to[location] = fetched.slowed_to

    def _note_listing(self, fetched: Fetched) -> None:
        if fetched.was_resumed:
            fetched.run.remark = "resumed"
            # What was staged before the interruption may be stale, so an ordinary run follows at once.
            self._waiting.append(fetched.scope)
        elif any(each.scope == fetched.scope for each in self._results):
            fetched.run.remark = "catching up since the interruption"
        self._results.append(fetched)

    @property
    def _is_lake(self) -> bool:
        return bool(self._writer.manifest.run_count or self._keeps_failures)

    def finish(self, keep_text_days: int | None) -> Outcome:
        """Record the failures, and erase old text."""
        for scope, error in self._backfill.errors().items():
            message = f"The tasks were exported, but not all their events. {error}"
            run = msgspec.structs.replace(new_run(scope), outcome="failed", error=message)
            self._results.append(Fetched(scope, run, exit_status=TasklakeError.exit_status))
        unrecorded = [each.run.error for each in self._results if each.run.error and not self._could_record(each)]
        statuses = {each.exit_status or (SET_ASIDE if each.run.reject_count else 0) for each in self._results}
        outcome = Outcome([each.run for each in self._results], min(statuses - {0}, default=0))
        outcome.unrecorded, outcome.refusals = unrecorded, self._sources.refusals()
        if search_error := self._sources.error():
            outcome.fail(TasklakeError(search_error))
        outcome.note_terms(self._terms_fault)
        for warning in (*self._backfill.warnings(), *outcome.refusals):
            log.warning(warning)
        if not outcome.errors and not any(run.task_count or run.reject_count for run in outcome.runs):
            log.warning(NO_TASK)
        try:
            expire_text(self._writer, keep_text_days)
        except TasklakeError as error:
            outcome.fail(error)
            outcome.unrecorded.append(str(error))
        leave_notice(self._writer)
        return outcome

    def _could_record(self, failed: Fetched) -> bool:
        """A mistake in the command is none of the lake's business."""
        with suppress(TasklakeError):  # The first error is the one to show.
            if failed.exit_status == TasklakeError.exit_status and self._is_lake:
                commit_outcome(self._writer, failed.run)
                return True
        return False


def scopes_of(fetching: Fetching) -> list[Scope]:
    """Check the settings of an export, before anything is touched."""
    if not fetching.parents:
        raise UsageError(
            "There is no location to export. Give one, such as projects/my-project/locations/us-central1, or set "
            "`parents` in tasklake.toml."
        )
    if fetching.endpoint:
        parse_endpoint(fetching.endpoint)
    return list(dict.fromkeys(Scope(parse_parent(parent), fetching.filter.strip()) for parent in fetching.parents))


def is_emulated(lake: str, fetching: Fetching) -> bool:
    """Where only a search can tell, the lake's own kind is taken until `settle_kind`."""
    projects = {parse_parent(parent).project for parent in fetching.parents}
    if projects == {ANY} and _is_local(fetching):
        manifest = find_manifest(open_storage(lake))
        return bool(manifest and manifest.is_demo)
    return are_emulated(fetching, projects)


def are_emulated(fetching: Fetching, projects: set[str]) -> bool:
    """Loopback alone proves nothing, as a proxy for the real API may listen there."""
    return _is_local(fetching) and any(project.startswith(EMULATED_PROJECT) for project in projects)


def settle_kind(writer: Writer, fetching: Fetching, findings: list[Finding]) -> None:
    """After a search: mark a new lake as simulated or real, and refuse a lake of the other kind."""
    projects = {each.project for each in findings} - {ANY}
    if not projects or (is_demo := are_emulated(fetching, projects)) == writer.manifest.is_demo:
        return
    if writer.manifest.run_count:
        refuse_mixing(writer.storage, is_demo)
    writer.replace_manifest(msgspec.structs.replace(writer.manifest, is_demo=is_demo))


def leave_notice(writer: Writer) -> None:
    """It tells someone who finds the folder, and `rebuild` if the manifest is lost."""
    if writer.manifest.is_demo and writer.manifest.run_count and writer.storage.read(DEMO_NOTICE) is None:
        writer.storage.write(DEMO_NOTICE, b"Every task in this lake is simulated.\n")


def _is_local(fetching: Fetching) -> bool:
    return bool(fetching.endpoint and is_loopback(parse_endpoint(fetching.endpoint)))
