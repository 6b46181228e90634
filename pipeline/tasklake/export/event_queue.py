"""Choosing whose events to read before the next commit, and reading them."""

import logging
import math
import time
from dataclasses import dataclass, field

from tasklake.api.client import Client
from tasklake.errors import TasklakeError
from tasklake.export.events import EventReader, Wanted
from tasklake.export.scope import Progress
from tasklake.export.staging import Staging
from tasklake.graph.runner import Runner
from tasklake.lake.runs import Run
from tasklake.text import counted

log = logging.getLogger(__name__)

SLICE_SECONDS, MOST_TASKS_PER_SLICE = 180.0, 25_000
# A listing waits this long for its events, so that a small export needs only one commit.
BRIEF_SECONDS = 10.0
# After a longer listing a second commit hardly counts, and reading the staged tasks again would.
SHORT_LISTING = 10_000
# Taken for the pace where nothing limits it and nothing is measured yet.
LEAST_SECONDS_PER_TASK = 0.01
TASKS_TO_MEASURE = 20
# A live task needs a page of events and up to two empty ones.
USUAL_MOST_REQUESTS = 3


@dataclass(frozen=True)
class Turn:
    """What one fetch may do about events."""

    request_limit: int | None = None
    # The committed run that a slice belongs to.
    after: Run | None = None
    has_events: bool | None = None
    # From this time on, it reads only the tasks that have changed. It is the time of day, which workers share.
    backlog_until: float = math.inf


@dataclass
class Reading:
    """What came of a turn."""

    # None if the server has no events.
    seconds_per_task: float | None
    # Of the tasks that are still to be read. None if they were not counted.
    left_count: int | None = None
    # Whether another turn in this export could read some of those.
    has_more: bool = True
    task_count: int = 0
    request_count: int = 0
    # Whether the server offers events. None if that is not settled.
    has_events: bool | None = None
    # The server's words, for each task that it refused and each whose request failed.
    refusals: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # What ended the reading.
    error: str | None = None

    @property
    def fault(self) -> str | None:
        """Why this turn failed, if it did: it was given up, or no task of it could be read."""
        return self.error or (self.failures[0] if self.failures and not self.task_count else None)


class EventQueue:
    def __init__(self, runner: Runner, client: Client, staging: Staging, progress: Progress, max_rpm: int) -> None:
        self._runner = runner
        self._client = client
        self._staging = staging
        self._progress = progress
        self._max_rpm = max_rpm
        self._least_seconds = 60 / max_rpm if max_rpm else LEAST_SECONDS_PER_TASK

    def put_off(self) -> Reading:
        return Reading(self._least_seconds)

    def read_if_few(self, turn: Turn) -> Reading:
        """For a listing that is not committed yet. Its tasks can't be ranked, so this sets out to read all or none."""
        if self._staging.checkpoint.fetch_count > SHORT_LISTING:
            return self.put_off()
        count, _ = self._counts(started_at=self._staging.checkpoint.started_at)
        is_allowed = turn.request_limit is None or count * USUAL_MOST_REQUESTS <= turn.request_limit
        if not is_allowed or not 0 < count * self._least_seconds <= BRIEF_SECONDS:
            return Reading(self._least_seconds, count, has_more=count > 0)
        self._runner.bind(task_limit=count, is_ranked=False)
        return self._read(count, count, turn, BRIEF_SECONDS)

    def read_slice(self, turn: Turn) -> Reading:
        assert turn.after is not None
        count, ready_count = self._counts(
            export_run_number=turn.after.run_number,
            started_at=turn.after.started_at,
            has_time=time.time() < turn.backlog_until,
        )
        if not ready_count:
            return Reading(self._least_seconds, count, has_more=False)
        if not turn.has_events:
            self._announce(ready_count)
        self._runner.bind(task_limit=min(MOST_TASKS_PER_SLICE, turn.request_limit or count))
        return self._read(count, ready_count, turn, SLICE_SECONDS)

    def _counts(self, **values: object) -> tuple[int, int]:
        """Of the tasks that are still to be read, and of those among them that may be read now."""
        self._runner.bind(**values)
        self._staging.supply(self._runner)
        wanted = self._runner.defined_relation("wanted_events")
        ((count, ready_count),) = wanted.aggregate("count(*), count(*) filter (where is_ready)").fetchall()
        return count, ready_count

    def _read(self, count: int, ready_count: int, turn: Turn, seconds: float) -> Reading:
        self._progress.begin("Reading events", ready_count)
        tasks = [Wanted(*row) for row in self._runner.relation("event_queue").fetchall()]
        reader = EventReader(self._client, self._staging, self._progress, turn.has_events)
        transport = self._client.transport
        began, earlier_requests, error = time.monotonic(), transport.request_count, None
        transport.allow(turn.request_limit)
        try:
            reader.read(tasks, seconds, turn.backlog_until - time.time())
        except TasklakeError as failure:
            error = str(failure)  # What was read until then is committed all the same.
        done, requests = reader.task_count, transport.request_count - earlier_requests
        if reader.has_events is False:
            return Reading(None, has_more=False, request_count=requests, has_events=False)
        measured = (time.monotonic() - began) / done if done >= TASKS_TO_MEASURE and not error else None
        return Reading(
            measured or self._least_seconds,
            left_count=count - done,
            has_more=done + len(reader.failures) < ready_count and not error,
            task_count=done,
            request_count=requests,
            has_events=reader.has_events,
            refusals=list(reader.refusals.values()),
            failures=list(reader.failures.values()),
            error=error,
        )

    def _announce(self, count: int) -> None:
        rpm = self._max_rpm
        minutes = f", {counted(math.ceil(count / rpm), 'minute')} at {rpm} a minute" if rpm else ""
        log.info(
            "Reading the events of %s takes at least %s%s.", counted(count, "task"), counted(count, "request"), minutes
        )
