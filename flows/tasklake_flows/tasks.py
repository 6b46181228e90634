"""The steps of an export as Prefect tasks. One whose step fails ends as Failed, and the flow goes on."""

import logging
import re
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import State, Task, task
from prefect.artifacts import create_table_artifact
from prefect.assets import Asset, materialize
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.exceptions import TerminationSignal
from prefect.futures import PrefectFuture
from prefect.runtime import deployment
from prefect.states import Completed, Failed

from tasklake.delivery.channels import inert
from tasklake.delivery.summaries import summaries
from tasklake.errors import TasklakeError, is_interruption
from tasklake.export.fetch import Fetched, Job
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row
from tasklake.run import ExportRun
from tasklake.text import counted, printable
from tasklake_flows.workers import Fetcher

log = logging.getLogger("tasklake.delivery.alerts")

MOST_LOGGED = 20
# Every step depends on the lake and the server, so none may be cached.
UNCACHED: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}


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


@task(**UNCACHED)
@stoppable()
def discover(run: ExportRun) -> State[Any]:
    jobs = run.discover()
    errors = [run.outcome.error, *run.outcome.other_errors]
    return _state(jobs, errors, f"{counted(len(jobs), 'location')} to fetch.")


def _is_worth_retrying(task: object, task_run: object, state: State[Any]) -> bool:
    """The client has already tried each request again, so this is for a longer outage, or a lost worker."""
    fetched: list[Fetched] = _data_in(state.data if isinstance(state.data, State) else state)
    return any(
        each.exit_status == TasklakeError.exit_status and not (each.run.is_refused or each.is_slice) for each in fetched
    )


@task(task_run_name="fetch {job}", retries=1, retry_condition_fn=_is_worth_retrying, **UNCACHED)
def fetch(job: Job, fetcher: Fetcher) -> State[Any]:
    results = fetcher.fetch(job)
    errors = (each.run.error or (each.reading and each.reading.fault) for each in results)
    return _state(results, errors, f"Fetched in {counted(sum(each.run.request_count for each in results), 'request')}.")


@materialize("file://lake/tables", task_run_name="commit {fetched}", **UNCACHED)
@stoppable()
def commit(run: ExportRun, fetched: Fetched) -> State[Any]:
    run.commit(fetched)
    return _state(None, [fetched.run.error and "Nothing was committed."])


@task(**UNCACHED)
@stoppable()
def write_outputs(run: ExportRun) -> State[Any]:
    earlier = len(run.outcome.errors)
    run.write_outputs()
    with run.writing():
        for key, rows, description in (
            summaries(run.settings.lake, run.settings.reading) if run.outcome.good_runs else ()
        ):
            create_table_artifact(rows, key=key, description=description)
    return _state(None, run.outcome.errors[earlier:])


@task(**UNCACHED)
@stoppable()
def send_alerts(run: ExportRun) -> State[Any]:
    earlier = len(run.outcome.errors)
    alerts = run.send_alerts()
    for alert in alerts:
        _emit(alert, run.settings.lake)
    for alert in () if run.is_demo else alerts[:MOST_LOGGED]:
        log.info("Alert (%s): %s", alert["rule"], printable(alert["message"]))
    if len(alerts) > MOST_LOGGED and not run.is_demo:
        log.info("%s more are new. Run `tasklake alerts` for all.", f"{len(alerts) - MOST_LOGGED:,}")
    return _state(None, run.outcome.errors[earlier:])


def table_assets(lake: str) -> list[Asset]:
    """Prefect takes few characters in a key."""
    url = re.sub(r"[^\w:/.-]", "_", lake if "://" in lake else f"file://{Path(lake).expanduser().resolve().as_posix()}")
    return [Asset(key=f"{url.rstrip('/')[:400]}/tables/{name}") for name in GRAPH.public("table")]


def done(step: Task[..., Any], *arguments: object) -> Any:
    """Run the task. Returns its data, whether or not it has failed."""
    return _data_in(step(*arguments, return_state=True))


def data_of(future: PrefectFuture[Any]) -> Any:
    future.wait()
    return _data_in(future.state)


def _data_in(state: State[Any]) -> Any:
    if isinstance(data := state.result(raise_on_failure=False), BaseException):
        raise data
    return data


def _state(data: object, errors: Iterable[object], if_done: str | None = None) -> State[Any]:
    message = " ".join(dict.fromkeys(str(error) for error in errors if error))
    return Failed(message=message, data=data) if message else Completed(message=if_done, data=data)


def _emit(alert: Row, lake: str) -> None:
    rule, subject, amount = alert["rule"], alert["subject"], alert["amount_usd"]
    # An automation may post the message to a chat, where a title must not act as a mention.
    shown = {"message": inert(alert["message"]), "amount_usd": None if amount is None else float(amount), "lake": lake}
    resource = {"prefect.resource.id": f"tasklake.alert.{rule}.{subject}", "prefect.resource.name": str(subject)}
    emit_event(f"tasklake.alert.{rule}", resource, payload=alert | shown)
