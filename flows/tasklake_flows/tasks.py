"""The pipeline's steps as Prefect tasks. A step returns its failures, and its task run then ends as Failed."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import TerminationSignal
from prefect.runtime import deployment
from prefect.states import Completed, Failed

from tasklake.errors import TasklakeError, is_interruption
from tasklake.export.fetch import Fetched, Job
from tasklake.export.follow_up import Step, errors_of
from tasklake.export.scope import Scope
from tasklake.export.steps import Export
from tasklake.export.threads import for_each
from tasklake.settings import Settings
from tasklake.text import counted

Fetch = Callable[[Job], list[Fetched]]

# Every step depends on the lake and the server, so none may be cached. Retries live in the API client.
uncached = task(cache_policy=NO_CACHE, persist_result=False)


@contextmanager
def stoppable() -> Iterator[None]:
    """A signal that comes during a query stops the run as any other does, and is not logged as a bug."""
    try:
        yield
    except RuntimeError as error:
        if not is_interruption(error):
            raise
        # A deployment's run is stopped by SIGTERM, and one that was called directly by Ctrl-C.
        raise (TerminationSignal(signal.SIGTERM) if deployment.id else KeyboardInterrupt()) from None


@uncached
@stoppable()
def fetch_project(job: Job, fetch: Fetch) -> State[Any]:
    results = fetch(job)
    requests = counted(sum(each.run.request_count for each in results), "request")
    errors = (each.run.error or (each.reading and each.reading.fault) for each in results)
    return _state(results, errors, f"Fetched {_subject(job.scopes[0], bool(job.after))} in {requests}.")


@uncached
@stoppable()
def build_tables(export: Export, fetched: Fetched) -> State[Any]:
    export.commit(fetched)
    return _state(None, [fetched.run.error], f"Committed {_subject(fetched.scope, fetched.is_slice)}.")


@uncached
@stoppable()
def _step(step: Step, settings: Settings) -> State[Any]:
    errors = errors_of(step, settings)
    # In a dict, as Prefect would take a bare list of exceptions for its own.
    return _state({"errors": errors}, errors)


def fetch_all(jobs: list[Job], fetch: Fetch, at_once: int) -> list[Fetched]:
    """Not in Prefect's thread pool, which would hold Ctrl-C back until every listing has ended."""
    results: list[list[Fetched]] = [[] for _ in jobs]

    def fetch_one(position: int) -> None:
        job = jobs[position]
        results[position] = _call(fetch_project, f"fetch {_subject(job.scopes[0], bool(job.after))}", job, fetch)

    if len(jobs) == 1:
        fetch_one(0)  # In this thread, so that Ctrl-C saves the very last page.
    else:
        for_each(range(len(jobs)), fetch_one, lambda: None, min(at_once, len(jobs)))
    return [fetched for each in results for fetched in each]


def commit(export: Export, fetched: Fetched) -> None:
    if fetched.run.error:
        export.commit(fetched)  # This only notes the failure, which its fetch already shows.
    else:
        _call(build_tables, f"commit {_subject(fetched.scope, fetched.is_slice)}", export, fetched)


def run_step(step: Step, settings: Settings) -> list[TasklakeError]:
    name = step.__name__
    errors: list[TasklakeError] = _call(_step.with_options(name=name), name.replace("_", " "), step, settings)["errors"]
    return errors


def _subject(scope: Scope, is_slice: bool) -> str:
    return f"{'events of ' * is_slice}{scope.parent.project}/{scope.parent.location}"


def _state(data: object, errors: Iterable[object], if_done: str | None = None) -> State[Any]:
    message = " ".join(dict.fromkeys(str(error) for error in errors if error))
    return Failed(message=message, data=data) if message else Completed(message=if_done, data=data)


def _call(chosen: Task[..., Any], run_name: str, *arguments: object) -> Any:
    """The data of the task's state, failed or not."""
    state = chosen.with_options(task_run_name=lambda: run_name)(*arguments, return_state=True)
    if isinstance(data := state.result(raise_on_failure=False), BaseException):
        raise data
    return data
