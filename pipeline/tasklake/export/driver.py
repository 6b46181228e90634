"""One whole export: check the settings, fetch and commit, write the outputs, send the new alerts, and the heartbeat."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tasklake.delivery.alerts.faults import BUSY_LAKE, EXPORT, OUTPUTS, SETTINGS, TERMS, Faults
from tasklake.errors import TasklakeError, UsageError, is_interruption
from tasklake.export.follow_up import (
    Step,
    check_export,
    errors_of,
    explained,
    send_alerts,
    send_heartbeat,
    steps_after_export,
)
from tasklake.export.outcome import Outcome, summarize
from tasklake.export.passing_folders import is_cloud_run_job, refuse_container
from tasklake.export.progress import Progress
from tasklake.export.steps import Export, open_export, work_directly
from tasklake.settings import Settings, notify_urls, secret
from tasklake.storage.locks import LakeBusy

log = logging.getLogger(__name__)


class Result(Outcome):
    """An export's outcome, together with the failures of the steps around it."""

    other_errors: list[str] = []  # noqa: RUF012 (msgspec copies it)

    @property
    def errors(self) -> list[str]:
        return super().errors + self.other_errors

    def take(self, outcome: Outcome) -> None:
        for name in Outcome.__struct_fields__:
            setattr(self, name, getattr(outcome, name))

    def add(self, errors: list[TasklakeError]) -> None:
        self.other_errors += map(str, errors)
        self.exit_status = min({self.exit_status, *(error.exit_status for error in errors)} - {0}, default=0)


class Driver:
    """Runs each step as a plain call. The flow's driver runs the same steps as Prefect tasks."""

    def __init__(self, settings: Settings, progress: Progress | None = None, *, is_demo: bool = False) -> None:
        self.settings = settings
        self.is_demo = is_demo
        self._progress = progress or Progress()
        self._result = Result()
        self._faults: dict[str, str | None] = {}

    def run(self) -> Result:
        """A failure is returned. Alerts go out whatever became of the export, since that is when they matter most."""
        result = self._result
        try:
            self._export()
        except Exception as error:
            if not is_interruption(error):  # A bug stops the exports too.
                self._faults[EXPORT] = f"It stopped with {type(error).__name__}, which is a bug. See the export's log."
                self._alert()
            raise
        self._alert()
        if not (result.errors or result.exit_status or self.is_demo) and secret(self.settings, "heartbeat"):
            result.add(self.run_step(send_heartbeat))
        return result

    def check(self) -> None:
        check_export(self.settings)
        if is_cloud_run_job():
            refuse_container(self.settings)

    def fetch_and_commit(self, export: Export) -> Outcome:
        return work_directly(export, self._progress)

    def steps_under_lock(self) -> list[Step]:
        """Those that write into the lake after a good export."""
        return []

    def alert_step(self, faults: Faults) -> Step | None:
        return (lambda settings: send_alerts(settings, faults)) if notify_urls(self.settings) else None

    def run_step(self, step: Step) -> list[TasklakeError]:
        self._progress.begin("Finishing")
        return errors_of(step, self.settings)

    def _export(self) -> None:
        """With terms that can't be read, an export still saves the tasks, whose history could not be had later."""
        result, faults = self._result, self._faults
        with self._failure_noted(SETTINGS):
            self.check()
        if not faults[SETTINGS]:
            with self._failure_noted(EXPORT), open_export(self.settings, is_demo=self.is_demo) as export:
                result.take(self.fetch_and_commit(export))
                faults[EXPORT] = " ".join(result.unrecorded) or None
                if result.terms_fault is not None:
                    faults[TERMS] = result.terms_fault or None
                for run in result.good_runs:
                    log.info(summarize(run))
                self._write(self.steps_under_lock())
            self._write(steps_after_export(self.settings))

    def _write(self, steps: list[Step]) -> None:
        if not self._result.good_runs:
            return
        errors = [error for step in steps for error in self.run_step(step)]
        if fault := self._result.terms_fault:  # A lake with no terms has nothing else to price by.
            errors = [error for error in errors if fault not in str(error)]
        self._result.add(errors)
        self._faults[OUTPUTS] = " ".join(filter(None, [self._faults.get(OUTPUTS), *map(str, errors)])) or None

    @contextmanager
    def _failure_noted(self, subject: str) -> Iterator[None]:
        self._faults[subject] = None
        try:
            yield
        except (TasklakeError, OSError) as error:
            self._result.add([failure := explained(error)])
            self._faults[BUSY_LAKE if isinstance(error, LakeBusy) else subject] = str(failure)

    def _alert(self) -> None:
        with suppress(UsageError):  # A `notify` that can't be read has stopped the export, and has been named.
            if step := self.alert_step(self._faults):
                self._result.add(self.run_step(step))
