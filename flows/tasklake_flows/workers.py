"""Where a flow's fetches run: in this process, or on Dask's workers.

Those run the plain `fetch`, and never import Prefect: with no server named, each would start one of its own. Prefect's
runner for Dask would also wait for ever on a worker that has frozen.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, Self

import msgspec

from tasklake.api.pace import Stopped
from tasklake.errors import TasklakeError, UsageError
from tasklake.export.fetch import Fetched, Job, fetch, new_run
from tasklake.export.scope import Progress, Scope
from tasklake.export.steps import JOBS_AT_ONCE

log = logging.getLogger("tasklake.dask")

MOST_FETCHES = 128
# A cluster that grows on demand can take minutes to start its first worker.
FIRST_WORKER_SECONDS = 600
SILENCE_SECONDS = 120.0
SIGNS_OF_LIFE = "tasklake-fetching"

Message = dict[str, Any]
_MESSAGES: ContextVar[list[Message]] = ContextVar("messages")


class Fetcher(Progress):
    """Prefect waits for its threads when a run is stopped, so each only waits for a fetch that can be left behind."""

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._is_stopped: Future[None] = Future()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_stopped.set_result(None)
        self._resources.close()

    def start(self, dask_address: str | None) -> None:
        self._workers = self._resources.enter_context(open_workers(dask_address)) if dask_address else None
        self._turns = threading.Semaphore(self._workers.jobs_at_once() if self._workers else JOBS_AT_ONCE)

    def fetch(self, job: Job) -> list[Fetched]:
        result: Future[list[Fetched]] = Future()

        def work() -> None:
            try:
                with self._turns:
                    self.advance(0)
                    result.set_result(self._workers.fetch(job) if self._workers else fetch(job, self))
            except BaseException as error:
                result.set_exception(error)

        threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
        either: list[Future[Any]] = [result, self._is_stopped]
        wait(either, return_when=FIRST_COMPLETED)
        return [] if self._is_stopped.done() else result.result()

    def advance(self, count: int) -> None:
        if self._is_stopped.done():
            raise Stopped


class Workers:
    def __init__(self, client: Any) -> None:
        self._client = client
        # When each fetch, by its key, last gave a sign of life.
        self._heard_at: dict[str, float] = {}
        client.subscribe_topic(SIGNS_OF_LIFE, lambda event: self._heard_at.update({event[1]: time.monotonic()}))

    def jobs_at_once(self) -> int:
        """Each worker takes as many as one process does without Dask."""
        if not self._client.nthreads():
            log.warning("The Dask scheduler has no worker yet. Waiting for one.")
            with suppress(TimeoutError):  # Each fetch then fails at its own deadline, and is recorded.
                self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        return JOBS_AT_ONCE * max(1, len(self._client.nthreads()))

    def fetch(self, job: Job) -> list[Fetched]:
        try:
            results, messages = self._result(
                self._client.submit(fetch_on_worker, job, SILENCE_SECONDS / 10, pure=False)
            )
        except Exception as error:  # A lost worker fails its own projects, and the others are still committed.
            return [_failure(scope, error) for scope in job.scopes]
        for message in messages:
            logging.getLogger(message["name"]).handle(logging.makeLogRecord(message))
        return list(results)

    def _result(self, future: Any) -> Any:
        """A fetch may take hours, so the deadline is for silence, whether the worker's or the scheduler's."""
        asked_at = time.monotonic()
        while (left := self._heard_at.get(future.key, asked_at) + SILENCE_SECONDS - time.monotonic()) > 0:
            try:
                return future.result(timeout=left)
            except TimeoutError:
                if future.status == "error":  # The fetch's own.
                    raise
        future.release()  # Should the worker wake, it stops at its next page.
        raise TimeoutError(f"no worker gave a sign of life for {SILENCE_SECONDS:.0f} seconds")


@contextmanager
def open_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--dask needs Dask. Install tasklake with its dask extra: pip install '.[dask]'.") from None
    try:
        client = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        raise UsageError(f"{address!r} is not the address of a Dask scheduler. Write tcp://HOST:8786.") from None
    except OSError:
        raise TasklakeError(f"No Dask scheduler answers at {address}. Start it, or leave out --dask.") from None
    with client:
        yield Workers(client)


def fetch_on_worker(job: Job, seconds_between_signs: float) -> tuple[list[Fetched], list[Message]]:
    """Also returns what the fetch has logged, for the run's log."""
    from distributed import get_worker, secede

    worker = get_worker()
    _stop_profiler(worker)
    secede()  # type: ignore[no-untyped-call]  # A fetch mostly waits, so it frees the worker's thread for the next.
    pipeline_log = logging.getLogger("tasklake")
    pipeline_log.addHandler(_KEEPER)
    pipeline_log.setLevel(logging.INFO)
    messages: list[Message] = []
    _MESSAGES.set(messages)
    key = worker.get_current_task()
    with _repeating(lambda: worker.log_event(SIGNS_OF_LIFE, key), seconds_between_signs):
        return fetch(job, _UntilCancelled(worker.state.tasks[key])), messages


def _stop_profiler(worker: Any) -> None:
    """It calls sys._current_frames, which on Python 3.11 can deadlock with a thread that starts (CPython's gh-106883).

    Dask turns off its event loop's profiler there, but not this one, which samples the tasks.
    """
    if sys.version_info[:2] == (3, 11) and (profiler := worker.periodic_callbacks.pop("profile", None)):
        profiler.stop()


@contextmanager
def _repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.wait(seconds):
            action()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()


class _UntilCancelled(Progress):
    """Dask can't stop a thread. Once the flow is gone, the fetch must end itself, or it would stage beside the next."""

    def __init__(self, dask_task: Any) -> None:
        self._dask_task = dask_task

    def advance(self, count: int) -> None:
        if self._dask_task.state == "cancelled":
            raise Stopped


class _Keeper(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kept = {name: getattr(record, name) for name in ("name", "levelno", "levelname", "created")}
        _MESSAGES.get([]).append(kept | {"msg": record.getMessage()})


_KEEPER = _Keeper()


def _failure(scope: Scope, error: Exception) -> Fetched:
    message = (
        f"The fetch failed on Dask ({type(error).__name__}: {error}). Check the workers' logs, and that they and the "
        "scheduler have this release of tasklake."
    )
    run = msgspec.structs.replace(new_run(scope), outcome="failed", error=message)
    return Fetched(scope, run, exit_status=TasklakeError.exit_status)
