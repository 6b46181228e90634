"""The export flow: fetch each project, commit it, write the reports and outputs, and send the new alerts."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import msgspec
from prefect import State, flow, get_run_logger
from prefect.states import Completed, Failed

from tasklake.delivery.alerts.faults import SETTINGS, Faults
from tasklake.errors import TasklakeError, UsageError
from tasklake.export.driver import Driver, Result
from tasklake.export.fetch import Fetched, Job, fetch
from tasklake.export.follow_up import Step, raise_alarm
from tasklake.export.outcome import Outcome, summarize
from tasklake.export.steps import JOBS_AT_ONCE, Export
from tasklake.settings import Settings, load_settings, settings_file, whereabouts
from tasklake_flows import publishing, tasks
from tasklake_flows.logs import messages_in_run_log
from tasklake_flows.parameters import FlowSettings, parameters_of
from tasklake_flows.work_pools import refuse_lake_that_will_not_last
from tasklake_flows.workers import open_workers

NO_SETTINGS = (
    "This run has found no settings file, and so has nothing to export. Name the folder of your tasklake.toml as the "
    "job's working_dir, or the file itself as TASKLAKE_CONFIG."
)


class FlowDriver(Driver):
    """Runs each step as a task, and also leaves reports in the lake, and artifacts and events in Prefect."""

    def check(self) -> None:
        super().check()
        refuse_lake_that_will_not_last(self.settings)

    def fetch_and_commit(self, export: Export) -> Outcome:
        with open_workers(self.settings.dask) if self.settings.dask else nullcontext() as workers:

            def fetch_all(jobs: list[Job]) -> list[Fetched]:
                fetch_one, at_once = (workers.fetch, workers.jobs_at_once()) if workers else (fetch, JOBS_AT_ONCE)
                return tasks.fetch_all(jobs, fetch_one, at_once)

            return export.work_through(fetch_all, partial(tasks.commit, export))

    def steps_under_lock(self) -> list[Step]:
        return [publishing.write_reports]

    def alert_step(self, faults: Faults) -> Step:
        def send_alerts(settings: Settings) -> list[TasklakeError]:
            return publishing.send_alerts(settings, faults, self.is_demo)

        return send_alerts

    def run_step(self, step: Step) -> list[TasklakeError]:
        return tasks.run_step(step, self.settings)


class ExportFailed(Exception):
    """The result of a failed flow run."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return " ".join(self.outcome.errors)


@flow(name="tasklake-export", persist_result=False)
def export_flow(
    parents: list[str] | None = None, lake: str | None = None, settings: FlowSettings | None = None
) -> State[Any]:
    """Export tasks into the lake, write the reports and outputs, and send the new alerts.

    Args:
        parents: The locations or agents to export, such as projects/my-project/locations/us-central1.
        lake: A folder, or gs://BUCKET/PATH.
        settings: The other keys of tasklake.toml. One that is not set here is read where the flow runs.
    """
    flags = (settings or {}) | {name: value for name, value in {"parents": parents, "lake": lake}.items() if value}
    try:
        merged = load_settings(**flags)
        if not (merged.parents or settings_file()):
            raise UsageError(NO_SETTINGS)
    except TasklakeError as error:
        raise_alarm(SETTINGS, error)
        return _final_state(Result(error=str(error), exit_status=error.exit_status))
    for line in whereabouts(merged.lake):
        get_run_logger().info(line)
    return _run(merged, is_demo=False)


@flow(name="tasklake-demo", persist_result=False)
def demo_flow(settings: dict[str, Any]) -> State[Any]:
    """The same steps, into a lake that is marked as simulated."""
    # The demo's settings are whole, and must not pick up the user's.
    return _run(msgspec.convert(settings, Settings), is_demo=True)


def run_flow(settings: Settings, *, is_demo: bool = False) -> Outcome:
    chosen: Any = demo_flow if is_demo else export_flow
    values = msgspec.to_builtins(settings)
    parameters = {"settings": values} if is_demo else parameters_of(values)
    result = chosen(**parameters, return_state=True).result(raise_on_failure=False)
    if isinstance(result, ExportFailed):
        return result.outcome
    if isinstance(result, BaseException):
        raise result
    assert isinstance(result, Outcome)
    return result


def _run(settings: Settings, is_demo: bool) -> State[Any]:
    with messages_in_run_log(), tasks.stoppable():
        return _final_state(FlowDriver(settings, is_demo=is_demo).run())


def _final_state(result: Result) -> State[Any]:
    # A state, where an exception would put a traceback in the log for a fault that the message explains.
    if result.errors:
        return Failed(message=" ".join(result.errors), data=ExportFailed(result))
    return Completed(message=" ".join(map(summarize, result.runs)), data=result)
