"""Spacing requests, making several at once, and stopping every thread of an export."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")

# In requests a minute.
GOOGLES_QUOTA, SLOWEST = 600, 10
# A quota that is used up refuses everything until its minute ends, which says nothing more about the right pace.
STEP_DOWN, MOST_STEPS_DOWN = 0.8, 4
# For each answer. It takes 45 to undo one step down, so about one request in 45 is refused at the quota's edge.
RECOVERY = 1.005
REQUESTS_AT_ONCE = 8


class Stopped(Exception):
    """The export is ending because of something that happened in another thread."""


class OutOfRequests(Exception):
    """The export may send no more requests."""


class RateLimit:
    """Spaces the requests that share a quota, and yields to production traffic when the server says 429.

    Threads may share one. A limit of 0 is none, until the first 429.
    """

    def __init__(self, per_minute: int, slowed_to: float | None = None) -> None:
        # The requests a minute since the last 429. None if there has been none.
        self.slowed_to = slowed_to
        self.refusals_in_a_row = 0
        self._most = per_minute or math.inf
        self._next_turn = self._refused_at = -math.inf
        self._lock = threading.Lock()

    def take_turn(self, sleep: Callable[[float], None]) -> float:
        """Returns the time of the turn. None is booked ahead, since a 429 must hold back those who already wait."""
        while True:
            with self._lock:
                now = time.monotonic()
                if (seconds := self._next_turn - now) <= 0:
                    self._next_turn = now + 60 / (self.slowed_to or self._most)
                    return now
            sleep(seconds)

    def note_answer(self) -> None:
        with self._lock:
            self.refusals_in_a_row = 0
            if self.slowed_to:
                self.slowed_to = min(self.slowed_to * RECOVERY, self._most)

    def note_refusal(self, sent_at: float, is_retry: bool, pause: Callable[[int], float]) -> None:
        """Slow down, and hold every request for the `pause` that follows so many refusals in a row."""
        with self._lock:
            if sent_at < self._refused_at:
                return  # It was on its way already.
            self._refused_at = time.monotonic()
            self.refusals_in_a_row += 1
            if is_retry and self.refusals_in_a_row == 1:
                return  # Others get through, so this one is only unlucky.
            if self.refusals_in_a_row <= MOST_STEPS_DOWN:
                pace = self.slowed_to or (self._most if self._most < math.inf else GOOGLES_QUOTA)
                self.slowed_to = max(pace * STEP_DOWN, min(SLOWEST, self._most))
            self._next_turn = self._refused_at + max(pause(self.refusals_in_a_row), 60 / (self.slowed_to or self._most))


def for_each(
    items: Iterable[T], work: Callable[[T], object], stop: Callable[[], None], thread_count: int = REQUESTS_AT_ONCE
) -> None:
    """Do the work in threads, drawing items as they are needed. The first failure calls `stop`, and is raised.

    An executor would hold every item in memory, and would keep the process alive after Ctrl-C.
    """
    remaining, drawing = iter(items), threading.Lock()
    failures: list[BaseException] = []

    def work_through() -> None:
        try:
            while not failures:
                with drawing:
                    item = next(remaining, None)
                if item is None:
                    return
                work(item)
        except BaseException as error:
            failures.append(error)
            stop()

    # With the caller's context, so that a Prefect task in a thread belongs to its flow run.
    threads = [
        threading.Thread(target=copy_context().run, args=[work_through], daemon=True) for _ in range(thread_count)
    ]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except BaseException:
        failures.append(Stopped())
        stop()
        raise
    if failures:
        raise failures[0]
