"""Fetching what one scope needs into staging. Reads the lake and never changes it, so it can run on any worker."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from tasklake.api.auth import Credentials, find_credentials
from tasklake.api.client import TASKS_PER_PAGE, Client, FilterRefused
from tasklake.api.event_messages import Event
from tasklake.api.messages import field_mask
from tasklake.api.names import default_endpoint, parse_endpoint
from tasklake.api.pace import RateLimit, for_each
from tasklake.api.replies import Refused, TaskRefused
from tasklake.api.tasks import AgentReading, AgentUnavailable
from tasklake.api.transport import Transport
from tasklake.errors import TasklakeError
from tasklake.export.event_queue import EventQueue, Reading, Turn
from tasklake.export.listing import Listing, follow_back_to
from tasklake.export.scope import Fetching, Progress, Scope
from tasklake.export.staging import Checkpoint, Staging, resume_staging
from tasklake.graph.runner import Runner
from tasklake.lake.database import Database, working_database
from tasklake.lake.erasures import ErasedTasks
from tasklake.lake.manifest import Manifest, find_manifest
from tasklake.lake.runs import Run
from tasklake.storage import open_storage
from tasklake.text import counted, printable

log = logging.getLogger(__name__)

# A change can become visible some time after its updateTime.
OVERLAP = timedelta(minutes=10)
FULL_LISTING_EVERY = timedelta(days=1)
# An account that has lost sight of every task would ask for each of them in every export.
MOST_REFUSALS = 100


@dataclass(frozen=True)
class Job:
    """Scopes that share a project and location, and so a quota."""

    scopes: tuple[Scope, ...]
    lake: str
    fetching: Fetching
    turn: Turn = field(default_factory=Turn)
    # The requests a minute to which an earlier job for this location had to slow down.
    slowed_to: float | None = None

    def __str__(self) -> str:
        return _subject(self.scopes[0], bool(self.after))

    @property
    def after(self) -> Run | None:
        """The committed run whose events this job reads a slice of. None for a job that lists tasks."""
        return self.turn.after


@dataclass
class Fetched:
    """What a commit needs to know of a fetch. The records themselves are in staging."""

    scope: Scope
    run: Run
    checkpoint: Checkpoint | None = None
    was_resumed: bool = False
    exit_status: int = 0
    is_slice: bool = False
    reading: Reading | None = None
    slowed_to: float | None = None

    def __str__(self) -> str:
        return _subject(self.scope, self.is_slice)


def _subject(scope: Scope, is_slice: bool) -> str:
    return f"{'events of ' if is_slice else ''}{scope.parent.project}/{scope.parent.location}"


def fetch(job: Job, progress: Progress | None = None) -> list[Fetched]:
    rate_limit = RateLimit(job.fetching.max_rpm, job.slowed_to)
    return [_fetch_scope(scope, job, rate_limit, progress or Progress()) for scope in job.scopes]


def new_run(scope: Scope) -> Run:
    return Run(scope=str(scope), parent=str(scope.parent), filter=scope.filter or None)


def _fetch_scope(scope: Scope, job: Job, rate_limit: RateLimit, progress: Progress) -> Fetched:
    fetched, fetching = Fetched(scope, new_run(scope), is_slice=job.after is not None), job.fetching
    storage = open_storage(job.lake)
    try:
        with working_database(storage) as database:
            manifest = find_manifest(storage) or Manifest()
            database.expect(manifest.size())
            with open_client(scope, fetching, rate_limit, manifest.is_demo, fetched.run) as client:
                _ScopeFetch(fetched, fetching, client, database, manifest, progress).run(job.turn)
    except TasklakeError as error:
        fetched.run.outcome, fetched.run.error, fetched.run.mode = "failed", str(error), None
        fetched.exit_status, fetched.run.is_refused = error.exit_status, isinstance(error, Refused)
    fetched.slowed_to = rate_limit.slowed_to
    return fetched


@contextmanager
def open_client(scope: Scope, fetching: Fetching, rate_limit: RateLimit, is_demo: bool, run: Run) -> Iterator[Client]:
    endpoint = parse_endpoint(fetching.endpoint or default_endpoint(scope.parent.location))
    credentials = Credentials() if is_demo else find_credentials(endpoint)
    with closing(Transport(endpoint, credentials, rate_limit, fetching.retries, fetching.timeout_seconds)) as transport:
        client = Client(transport, with_text=not fetching.no_text)
        try:
            yield client
        finally:
            run.alias = client.alias
            run.request_count, run.received_bytes = transport.request_count, transport.received_bytes


class _ScopeFetch:
    def __init__(
        self,
        fetched: Fetched,
        fetching: Fetching,
        client: Client,
        database: Database,
        manifest: Manifest,
        progress: Progress,
    ) -> None:
        self._fetched = fetched
        self._scope = scope = fetched.scope
        self._fetching = fetching
        self._client = client
        self._runner = database.runner_over(manifest)
        self._progress = progress
        self._asked_for: set[str] = set()
        self._refusals: list[str] = []
        self._runner.bind(retries_refused=fetching.full, scope=str(scope))
        position = self._runner.row("scope_position")
        self._last_started_at, self._last_full_at, self._task_count = position.values()
        self._staging: Staging = resume_staging(
            database.storage,
            scope.staging_folder,
            f"text=apart no_text={fetching.no_text} events={field_mask(Event)}",
            ErasedTasks(database, manifest),
            keeps_tasks=self._last_started_at is None,
            keeps_events=fetching.events,
        )
        self._listing = Listing(client, scope, self._staging, progress)

    def run(self, turn: Turn) -> None:
        checkpoint, fetched = self._staging.checkpoint, self._fetched
        queue = EventQueue(self._runner, self._client, self._staging, self._progress, self._fetching.max_rpm)
        try:
            if turn.after:
                fetched.run.run_number = turn.after.run_number
                checkpoint.started_at, checkpoint.finished_at = turn.after.started_at, turn.after.finished_at
                fetched.reading = queue.read_slice(turn)
            else:
                self._list()
                # The run that follows a resumed one reads the events.
                if self._fetching.events:
                    fetched.reading = queue.put_off() if fetched.was_resumed else queue.read_if_few(turn)
        except BaseException:
            self._staging.close(is_interrupted=True)
            raise
        finally:
            fetched.run.started_at, fetched.run.finished_at = checkpoint.started_at, checkpoint.finished_at
        self._staging.close()
        fetched.checkpoint = checkpoint
        fetched.run.unread_count = fetched.reading.left_count if fetched.reading else None

    def _list(self) -> None:
        self._fetched.was_resumed = bool(self._staging.checkpoint.chains)
        if self._staging.checkpoint.chunks:
            log.info("Resuming the interrupted export of %s.", self._scope)
        self._progress.begin(f"Listing {self._scope.parent}")
        self._fetch_agents(has_listed_everything=self._fetch_tasks())

    def _fetch_tasks(self) -> bool:
        """Returns whether it set out to list every task."""
        is_first = self._last_started_at is None
        mode = None if is_first or self._fetching.full else self._fetch_changes()
        if mode is None:
            self._list_everything()
        if mode != "incremental" and not is_first:
            self._refusals.clear()
            self._get_tasks(self._wanted(is_full=True))
            if self._refusals:
                log.warning("Some tasks are no longer listed, and may or may not be deleted. %s", self._refusals[0])
        self._fetched.run.mode = mode or "full"
        return mode is None

    def _fetch_agents(self, has_listed_everything: bool) -> None:
        due_if_asked_by = None
        if has_listed_everything:
            due_if_asked_by = datetime.max.replace(tzinfo=UTC)
        elif self._fetched.run.mode == "full" and (now := self._staging.checkpoint.finished_at):
            # In a small project, following the changes passes every task each time.
            due_if_asked_by = now - FULL_LISTING_EVERY
        wanted = wanted_agents(self._runner, self._scope, self._staging, due_if_asked_by)
        read_agents(self._client, self._staging, wanted)

    def _fetch_changes(self) -> str | None:
        """The run's mode if following the changes was enough, or None if everything must be listed."""
        changes = self._listing.changes()
        now = changes.step()
        is_full_due = not self._last_started_at <= now + OVERLAP or now - self._last_full_at >= FULL_LISTING_EVERY
        if not is_full_due:
            follow_back_to(changes, self._last_started_at - OVERLAP)
        if changes.chain.is_at_end:
            return "full"  # It has passed every task.
        if is_full_due or not self._list_running():
            return None
        requests_left = math.ceil(self._task_count / TASKS_PER_PAGE) + 1
        while wanted := self._wanted(is_full=False):
            requests_left -= len(wanted)
            if requests_left < 0:
                return None
            self._get_tasks(wanted)
            if self._refusals:
                return None  # A listing shows the tasks that can't be fetched by name.
        return "incremental"

    def _list_running(self) -> bool:
        try:
            self._listing.running()
        except FilterRefused:
            return False
        return True

    def _list_everything(self) -> None:
        if not self._listing.everything():
            # Tasks that changed after their page was read.
            started_at = self._staging.checkpoint.started_at
            assert isinstance(started_at, datetime)
            follow_back_to(self._listing.changes(), started_at)

    def _wanted(self, is_full: bool) -> list[str]:
        self._staging.supply(self._runner)
        self._runner.bind(is_full=is_full)
        wanted = self._runner.relation("wanted_tasks").fetchall()
        # A task whose record is broken is never staged, and would be wanted for ever.
        return [key for (key,) in wanted if key not in self._asked_for]

    def _get_tasks(self, task_keys: list[str]) -> None:
        if task_keys:
            self._asked_for.update(task_keys)
            self._progress.begin("Fetching tasks by name", len(task_keys))
            wanted = takewhile(lambda _: len(self._refusals) < MOST_REFUSALS, task_keys)
            for_each(wanted, self._get_task, self._client.transport.stop)

    def _get_task(self, task_key: str) -> None:
        try:
            reply = self._client.get_task(task_key)
        except TaskRefused as refusal:
            self._refusals.append(str(refusal))
            return
        if reply is None:
            self._staging.add_absence(task_key)
        else:
            page, now = reply
            for version in page.versions:
                version.is_listed = False
            self._staging.add_tasks(page.versions, page.rejects, now)
        self._progress.advance(1)


def read_agents(client: Client, staging: Staging, agent_keys: list[str]) -> None:
    """An agent that can't be read is staged as such, and noted once."""
    refusals: dict[str, str] = {}

    def read(agent_key: str) -> None:
        try:
            staging.add_agent(*client.get_agent(agent_key))
        except AgentUnavailable as error:
            refusals[agent_key] = str(error)
            staging.add_agent(AgentReading(agent_key), None)

    if agent_keys:
        for_each(agent_keys, read, client.transport.stop)
    if refusals:
        _note(refusals)


def wanted_agents(runner: Runner, scope: Scope, staging: Staging, due_if_asked_by: datetime | None) -> list[str]:
    rows = runner.records(
        "wanted_agents",
        location_name=scope.parent.location_name,
        agent_keys=sorted(staging.checkpoint.agent_keys),
        due_if_asked_by=due_if_asked_by,
    )
    return [row["agent_key"] for row in rows]


def _note(refusals: dict[str, str]) -> None:
    agent_key, reason = min(refusals.items())
    others = f" and {counted(len(refusals) - 1, 'other agent')}" if len(refusals) > 1 else ""
    log.warning(
        "Could not read the model of the agent %s%s (%s). The tasks are exported all the same. To price those that "
        "name no model, grant aiplatform.agents.get and export with --full, or give reports "
        "--default-model AGENT=MODEL.",
        printable(agent_key),
        others,
        reason,
    )
