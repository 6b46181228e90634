"""Several requests at once."""

import threading
from collections.abc import Callable, Iterable
from contextvars import copy_context
from typing import TypeVar

from tasklake.api.pace import Stopped

T = TypeVar("T")

REQUESTS_AT_ONCE = 8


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
