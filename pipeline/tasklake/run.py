"""One whole export. Cron's plain loop and the Prefect flow call the same steps, which import only what they need."""

import logging
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Self

from tasklake.api.pace import for_each
from tasklake.errors import (
    BUSY_LAKE,
    EXPORT,
    OUTPUTS,
    SETTINGS,
    TERMS,
    TasklakeError,
    UsageError,
    as_failure,
    is_interruption,
)
from tasklake.export.fetch import Fetched, Job, fetch
from tasklake.export.outcome import Outcome, summarize
from tasklake.export.scope import Progress, Scope
from tasklake.export.steps import JOBS_AT_ONCE, Export, is_emulated, scopes_of
from tasklake.graph.runner import Row
from tasklake.lake.manifest import find_manifest
from tasklake.lake.upgrade import open_in_turn
from tasklake.settings import Settings, check_settings, notify_urls, secret, settings_for_alarm
from tasklake.storage import open_storage
from tasklake.storage.base import LakeBusy
from tasklake.text import counted

log = logging.getLogger(__name__)


def export_directly(settings: Settings, progress: Progress | None = None, *, is_demo: bool = False) -> Outcome:
    """The export without Prefect. A failure is returned."""
    progress = progress or Progress()
    with ExportRun(settings, is_demo=is_demo) as run:
        while jobs := run.discover():
            for fetched in _fetch_side_by_side(jobs, progress):
                progress.begin("Building tables")
                run.commit(fetched)
        progress.begin("Finishing")
        run.write_outputs()
        run.send_alerts()
    return run.outcome


def _fetch_side_by_side(jobs: list[Job], progress: Progress) -> list[Fetched]:
    if len(jobs) == 1:
        return fetch(jobs[0], progress)  # In this thread, so that Ctrl-C saves the very last page.
    results: dict[tuple[Scope, ...], list[Fetched]] = {}
    for_each(jobs, lambda job: results.update({job.scopes: fetch(job, progress)}), lambda: None, JOBS_AT_ONCE)
    return [fetched for job in jobs for fetched in results[job.scopes]]


class ExportRun:
    """A step notes its failure in the `outcome`, so that the later ones still run, and above all the alerts."""

    def __init__(
        self,
        settings: Settings,
        *,
        is_demo: bool = False,
        is_flow: bool = False,
        check: Callable[[], None] = lambda: None,
        other_notify: object = None,
    ) -> None:
        """`check` may refuse to start. `other_notify` counts where the settings have no `notify`."""
        self.settings, self.outcome, self.is_demo = settings, Outcome(), is_demo
        self._is_flow, self._check, self._other_notify = is_flow, check, other_notify
        self._faults: dict[str, str | None] = {}
        self._rounds = self._fetch_rounds()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._rounds.close()
        if isinstance(error, Exception) and not is_interruption(error):  # A bug stops the exports too.
            self._faults[EXPORT] = f"It stopped with {type(error).__name__}, which is a bug. See the export's log."
            self.outcome.add([TasklakeError(self._faults[EXPORT])])
            self.send_alerts()

    def discover(self) -> list[Job]:
        """The next jobs to fetch side by side. The first call takes the lake's lock, and the last frees it."""
        return next(self._rounds, [])

    def commit(self, fetched: Fetched) -> None:
        self._export.commit(fetched)

    def write_outputs(self) -> None:
        """Also where every source has failed, since the files must then say so."""
        settings = self.settings
        if not self.outcome.runs:
            return
        if settings.outputs or settings.dashboard:
            from tasklake.delivery.outputs import declared_outputs
            from tasklake.delivery.writing import write_outputs

            with self.writing():
                outputs = declared_outputs(settings.outputs, settings.lake, settings.reading, settings.dashboard)
                for error in write_outputs(outputs, settings.lake, settings.reading) if self._has_data() else ():
                    self._note(OUTPUTS, TasklakeError(error))
        self._faults.setdefault(OUTPUTS, None)

    def _has_data(self) -> bool:
        """A lake whose every export has failed would give empty files, which pass for no spend."""
        if self.outcome.good_runs:
            return True
        manifest = find_manifest(open_storage(self.settings.lake))
        return bool(manifest and manifest.log_files("log_versions"))

    def writing(self) -> AbstractContextManager[None]:
        return self._failure_noted(OUTPUTS)

    def send_alerts(self) -> list[Row]:
        """And the heartbeat, if all has gone well. Returns the alerts that no flow run has had yet."""
        settings, urls, alerts = self.settings, [], []
        with suppress(UsageError):  # A `notify` that can't be read has stopped the export, and has been named.
            urls = self._urls()
        if urls or self._is_flow:
            from tasklake.delivery.alerts import send_new_alerts

            delivery = send_new_alerts(settings.lake, settings.reading, urls, self._faults, is_flow=self._is_flow)
            self.outcome.add(delivery.all_errors)
            alerts = delivery.alerts
            if delivery.message_count:
                log.info("Sent %s.", counted(delivery.message_count, "message"))
        if not (self.outcome.errors or self.outcome.exit_status or self.is_demo) and (url := _heartbeat(settings)):
            from tasklake.delivery.channels import send_heartbeat

            self.outcome.add(send_heartbeat(url))
        return alerts

    def _urls(self) -> list[str]:
        return [] if self.is_demo else notify_urls(self.settings, self._other_notify)

    def _fetch_rounds(self) -> Generator[list[Job], None, None]:
        """With terms that can't be read, an export still saves the tasks, whose history could not be had later."""
        settings, faults = self.settings, self._faults
        with self._failure_noted(SETTINGS):
            if not self.is_demo:
                check_export(settings, self._urls())
            self._check()
        if faults[SETTINGS]:
            return
        with self._failure_noted(EXPORT):
            is_demo = self.is_demo or is_emulated(settings.lake, settings.fetching)
            with open_in_turn(open_storage(settings.lake), is_demo=is_demo) as writer:
                self._export = Export(writer, settings.fetching, settings.reading, keeps_failures=bool(self._urls()))
                yield from self._export.rounds()
                self.outcome = outcome = self._export.finish(settings.keep_text_days)
            faults[EXPORT] = " ".join(outcome.unrecorded) or None
            if outcome.terms_fault is not None:
                faults[TERMS] = outcome.terms_fault or None
            for run in outcome.good_runs:
                log.info(summarize(run))

    @contextmanager
    def _failure_noted(self, subject: str) -> Iterator[None]:
        self._faults.setdefault(subject, None)
        try:
            yield
        except (TasklakeError, OSError) as error:
            self._note(BUSY_LAKE if isinstance(error, LakeBusy) else subject, as_failure(error))

    def _note(self, subject: str, error: TasklakeError) -> None:
        # A lake with no terms has nothing else to price by, so each output would repeat the fault of the terms.
        if not (self.outcome.terms_fault and self.outcome.terms_fault in str(error)):
            self.outcome.add([error])
            self._faults[subject] = " ".join(filter(None, [self._faults.get(subject), str(error)]))


def check_export(settings: Settings, urls: list[str]) -> None:
    """Raises a UsageError for any mistake in the settings. It makes no request."""
    scopes_of(settings.fetching)
    check_settings(settings)
    _heartbeat(settings)
    if urls:
        from tasklake.delivery.channels import channels_of

        channels_of(urls, settings.terms.budgets)
    if os.environ.get("CLOUD_RUN_JOB"):
        refuse_container(settings)


def _heartbeat(settings: Settings) -> str | None:
    from tasklake.delivery.channels import heartbeat_url

    return heartbeat_url(secret(settings, "heartbeat"))


def raise_alarm(subject: str, error: TasklakeError, other_notify: object = None) -> None:
    """For an export that could not even start."""
    from tasklake.delivery.alerts import send_directly

    settings = settings_for_alarm()
    with suppress(UsageError):
        for text in send_directly(notify_urls(settings, other_notify), settings.terms, {subject: str(error)}).errors:
            log.error("Error: %s", text)


def refuse_temporary(settings: Settings, is_temporary: Callable[[Path], bool], owner: str, remedy: str = "") -> None:
    """Refuses a lake in a place that goes when the run ends, and warns of an output there."""

    def is_lost(place: object) -> bool:
        return isinstance(place, str) and "://" not in place and is_temporary(Path(place).expanduser().resolve())

    if is_lost(settings.lake):
        raise UsageError(
            f"The lake {Path(settings.lake).absolute()} would be deleted with {owner} when this run ends. Set `lake` "
            f"to gs://BUCKET/PATH, or to the full path of a folder on a disk that lasts. {remedy}".strip()
        )
    for place in filter(is_lost, [settings.dashboard, *(output.get("path") for output in settings.outputs)]):
        log.warning("%s will be deleted with %s when this run ends. Give it a place that lasts.", place, owner)


def refuse_container(settings: Settings) -> None:
    """For a run that has a container to itself. A volume is another device than the container's own files."""

    def is_on_no_volume(path: Path) -> bool:
        nearest = next(each for each in (path, *path.parents) if each.exists())
        return nearest.stat().st_dev == Path(path.anchor).stat().st_dev

    refuse_temporary(settings, is_on_no_volume, "its container")
