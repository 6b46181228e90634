"""Following tasks' streams of events into staging."""

import math
import time
from collections import deque
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import groupby, takewhile
from typing import NamedTuple

from tasklake.api.auth import CredentialsRefused
from tasklake.api.client import Client, EventsUnavailable, TokenRefused
from tasklake.api.events import EventPage
from tasklake.api.pace import OutOfRequests, for_each
from tasklake.api.replies import Refused, TaskRefused
from tasklake.errors import TasklakeError
from tasklake.export.scope import Progress
from tasklake.export.staging import Cursor, Staging

# A 404 for one task proves little. This many, for tasks that exist, mean that the server lacks the call.
REFUSALS_TO_GIVE_UP = 3
FAILURES_TO_GIVE_UP = 3
# A page may be empty before the end. A live task's token never runs out, so its reader has to stop sooner.
EMPTY_PAGES_IF_LIVE, EMPTY_PAGES_IF_ENDED = 2, 20
# One commit takes about this many events and tool steps at most, which bounds its memory.
MOST_ROWS = 400_000


class Wanted(NamedTuple):
    task_key: str
    agent: str
    has_ended: bool
    page_token: str | None
    is_urgent: bool


class _Paused(Exception):
    """This is enough for one commit. A stream goes on from its token."""


class EventReader:
    """Reads until the tasks, the time, the room or the transport's requests run out.

    A task that is refused, or whose request fails, is set aside. Failures end the reading only if all else stalls,
    or if the account itself is turned away.
    """

    def __init__(self, client: Client, staging: Staging, progress: Progress, has_events: bool | None) -> None:
        # Whether the server offers the call. None until that is settled.
        self.has_events = has_events
        # By task. Threads may add to a dict or a list at once.
        self.refusals: dict[str, str] = {}
        self.failures: dict[Wanted, str] = {}
        self._done: list[str] = []
        self._unavailable: list[str] = []
        self._stalls: list[str] = []
        self._client = client
        self._staging = staging
        self._progress = progress
        self._deadlines = {True: math.inf, False: math.inf}
        self._is_paused = False

    @property
    def task_count(self) -> int:
        """Of the tasks that need no more reading."""
        return len(self._done) + (len(self._unavailable) if self.has_events else 0)

    def read(self, tasks: Iterable[Wanted], seconds: float, seconds_unless_urgent: float) -> None:
        waiting, now = deque(tasks), time.monotonic()
        self._deadlines = {True: now + seconds, False: now + min(seconds, seconds_unless_urgent)}
        self._probe(waiting)
        if self.has_events:
            # Urgent tasks are finished first, so that no other takes the requests that their later pages need.
            for _, group in groupby(waiting, key=lambda task: task.is_urgent):
                self._read_all(group)
            self._read_all(list(self.failures) if self._done else [])
            for task_key in self._unavailable:
                self._staging.add_events(Cursor(task_key, None, None, "unavailable"))

    def _probe(self, waiting: deque[Wanted]) -> None:
        """Read one task at a time until it is known whether the server has events."""
        while self.has_events is None and waiting and not self._is_paused:
            # Neighbours in the queue may share the reason for a 404.
            self._read(waiting.pop() if len(self._unavailable) % 2 else waiting.popleft())
            is_last = len(self._unavailable) == REFUSALS_TO_GIVE_UP or (self._unavailable and not waiting)
            if self.has_events is None and is_last:
                self.has_events = False

    def _read_all(self, tasks: Iterable[Wanted]) -> None:
        for_each(takewhile(lambda _: not self._is_paused, tasks), self._read, self._client.transport.stop)

    def _read(self, task: Wanted) -> None:
        done_before = len(self._done)
        try:
            is_read = self._could_follow(task) or self._could_explain(task)
        except (_Paused, OutOfRequests):
            self._is_paused = True
            return
        except TaskRefused as refusal:
            is_read = self.has_events = True
            self.refusals[task.task_key] = str(refusal)
            self._staging.add_events(Cursor(task.task_key, None, task.page_token, "refused"))
        except (CredentialsRefused, Refused):
            raise
        except TasklakeError as failure:
            self._note_failure(task, failure, has_stalled=len(self._done) == done_before)
            return
        finally:
            self._pause_if_due(task)
        self.failures.pop(task, None)
        self._stalls.clear()
        (self._done if is_read else self._unavailable).append(task.task_key)
        self._progress.advance(1)

    def _note_failure(self, task: Wanted, failure: TasklakeError, has_stalled: bool) -> None:
        if has_stalled and task not in self.failures:
            self._stalls.append(task.task_key)
        if len(self._stalls) >= FAILURES_TO_GIVE_UP:
            raise failure
        self.failures[task] = str(failure)
        self._staging.add_events(Cursor(task.task_key, None, task.page_token, "failed"))

    def _could_explain(self, task: Wanted) -> bool:
        """Whether the refused task is gone, or has its events under another agent."""
        reply = self._client.get_task(task.task_key)
        if reply is None:
            self._staging.add_absence(task.task_key)
            return True
        agent = next((version.agent for version in reply[0].versions), None) or task.agent
        return agent != task.agent and self._could_follow(task._replace(agent=agent))

    def _could_follow(self, task: Wanted) -> bool:
        for token in (task.page_token, None):  # The commit drops what is read twice.
            try:
                self._follow(task, token)
                return True
            except EventsUnavailable:
                return False
            except TokenRefused as error:
                refusal = str(error)
        raise TasklakeError(f"The server refuses its own event tokens for {task.task_key} ({refusal}). Try later.")

    def _follow(self, task: Wanted, token: str | None) -> None:
        stream = _Stream(task, token)
        while stream.state == "partial":
            try:
                page, now = self._client.list_events(task.task_key, task.agent, stream.token)
            except TokenRefused:
                if not stream.takes_no_token:
                    raise
                self._staging.add_events(Cursor(task.task_key, None, None, "open"))
                return
            self.has_events = True
            stream.turn(page, now)
            self._staging.add_events(Cursor(task.task_key, now, stream.token, stream.state), page)
            if stream.state == "partial" and self._pause_if_due(task):
                raise _Paused

    def _pause_if_due(self, task: Wanted) -> bool:
        is_due = self._staging.event_row_count >= MOST_ROWS or time.monotonic() > self._deadlines[task.is_urgent]
        if is_due and self.has_events:  # Until that is known, a pause would only start the probing again.
            self._is_paused = True
        return is_due and self._is_paused


class _Stream:
    """Where the reading of one task's events stands."""

    def __init__(self, task: Wanted, token: str | None) -> None:
        self.token = token
        self.state = "partial"
        self._task = task
        self._used = {token}
        self._began_at: datetime | None = None
        self._idle_pages = 0

    @property
    def takes_no_token(self) -> bool:
        """If the first page's token is refused, that page is all that can be read of a live task."""
        return len(self._used) == 2 and None in self._used and not self._task.has_ended

    def turn(self, page: EventPage, now: datetime) -> None:
        self._began_at = self._began_at or now
        self._idle_pages = self._idle_pages + 1 if not page.event_count or self._has_caught_up(page, now) else 0
        most_idle_pages = EMPTY_PAGES_IF_ENDED if self._task.has_ended else EMPTY_PAGES_IF_LIVE
        if page.next_token is None:
            self.state = "finished"
        elif page.next_token in self._used and page.event_count:
            raise TasklakeError(f"The server repeated an event token for {self._task.task_key}. Try again later.")
        elif page.next_token in self._used or self._idle_pages == most_idle_pages:
            self.state = "open"
        self.token = page.next_token
        self._used.add(self.token)

    def _has_caught_up(self, page: EventPage, now: datetime) -> bool:
        """A busy task never gives an empty page, only events that came after the reading began."""
        assert self._began_at is not None
        began, latest = self._began_at + timedelta(seconds=1), now + timedelta(minutes=1)
        return not self._task.has_ended and began.timestamp() < page.last_micros / 1e6 < latest.timestamp()
