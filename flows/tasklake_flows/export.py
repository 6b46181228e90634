"""The export as a Prefect flow."""

from pathlib import Path
from typing import Any

from prefect import State, flow, get_run_logger, unmapped
from prefect.client.orchestration import get_client
from prefect.context import FlowRunContext
from prefect.states import Completed, Failed
from prefect.task_runners import ThreadPoolTaskRunner

from tasklake.errors import SETTINGS, TasklakeError, UsageError
from tasklake.export.outcome import Outcome, summarize
from tasklake.run import ExportRun, raise_alarm, refuse_container, refuse_temporary
from tasklake.settings import Settings, load_settings, settings_of
from tasklake_flows import tasks
from tasklake_flows.logs import messages_in_run_log
from tasklake_flows.parameters import FlowSettings, notify_of_block, parameters_of
from tasklake_flows.workers import MOST_FETCHES, Fetcher

NO_SETTINGS = (
    "This run has found no settings file, and so has nothing to export. Name the folder of your tasklake.toml as the "
    "job's working_dir, or the file itself as TASKLAKE_CONFIG."
)


@flow(name="tasklake-export", persist_result=False, task_runner=ThreadPoolTaskRunner(MOST_FETCHES))
def export_flow(
    parents: list[str] | None = None, lake: str | None = None, settings: FlowSettings | None = None
) -> State[Any]:
    """Export tasks into the lake, write the outputs, and send the new alerts.

    Args:
        parents: The locations or agents to export, such as projects/my-project/locations/us-central1.
        lake: A folder, or gs://BUCKET/PATH.
        settings: The other keys of tasklake.toml. One that is not set here is read where the flow runs.
    """
    with messages_in_run_log(), tasks.stoppable(), Fetcher() as fetcher:
        try:
            run = _new_run(parents, lake, settings or FlowSettings(), fetcher)
        except TasklakeError as error:
            raise_alarm(SETTINGS, error, notify_of_block())
            return _final_state(Outcome(error=str(error), exit_status=error.exit_status))
        commit = tasks.commit.with_options(assets=tasks.table_assets(run.settings.lake))
        with run:
            while jobs := tasks.done(tasks.discover, run):
                for future in tasks.fetch.map(jobs, unmapped(fetcher)):
                    for fetched in tasks.data_of(future):
                        tasks.done(commit, run, fetched)
            tasks.done(tasks.write_outputs, run)
            tasks.done(tasks.send_alerts, run)
        return _final_state(run.outcome)


def run_flow(flags: dict[str, Any]) -> Outcome:
    """For the command line."""
    result = export_flow(**parameters_of(flags), return_state=True).result(raise_on_failure=False)
    if isinstance(result, ExportFailed):
        return result.outcome
    if isinstance(result, BaseException):
        raise result
    assert isinstance(result, Outcome)
    return result


class ExportFailed(Exception):
    """The result of a failed flow run."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return " ".join(self.outcome.errors)


def _new_run(parents: list[str] | None, lake: str | None, given: FlowSettings, fetcher: Fetcher) -> ExportRun:
    flags = given.model_dump() | {name: value for name, value in (("parents", parents), ("lake", lake)) if value}
    if given.is_demo:  # It must pick up none of the user's settings.
        return ExportRun(settings_of(**flags), is_demo=True, is_flow=True, check=lambda: fetcher.start(None))
    settings = load_settings(**flags)
    if not (settings.fetching.parents or settings.origin.file):
        raise UsageError(NO_SETTINGS)
    for line in settings.whereabouts():
        get_run_logger().info(line)

    def check() -> None:
        _refuse_lake_that_will_not_last(settings)
        fetcher.start(settings.running.dask)

    return ExportRun(settings, is_flow=True, check=check, other_notify=notify_of_block())


def _final_state(outcome: Outcome) -> State[Any]:
    # A state, where an exception would put a traceback in the log for a fault that the message explains.
    if outcome.errors:
        return Failed(message=" ".join(outcome.errors), data=ExportFailed(outcome))
    message = " ".join([*outcome.refusals, *map(summarize, outcome.runs)])
    return Completed(name="CompletedWithRefusals" if outcome.refusals else "Completed", message=message, data=outcome)


def _refuse_lake_that_will_not_last(settings: Settings) -> None:
    context = FlowRunContext.get()
    pool = context and context.flow_run and context.flow_run.work_pool_name
    if not pool:
        return
    refuse_temporary(settings, _is_in_run_folder, "the worker's temporary folder", "Or give the job a working_dir.")
    with get_client(sync_client=True) as client:
        if client.read_work_pool(pool).type != "process":  # Docker, Kubernetes, Cloud Run and the like.
            refuse_container(settings)


def _is_in_run_folder(path: Path) -> bool:
    """With no working_dir, a process worker makes a folder such as /tmp/tmp1a2b3c4dprefect, and clones into it too."""
    return any(folder.match("tmp????????prefect") for folder in (path, *path.parents))
