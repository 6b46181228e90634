"""The commands that fill a lake: `export`, `schedule` and `import`."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasklake.cli import options
from tasklake.cli.prefect_setup import prefect_ready
from tasklake.errors import EXPORT, SETTINGS, TasklakeError, UsageError

log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from tasklake.export.outcome import Outcome
    from tasklake.export.scope import Progress
    from tasklake.settings import Running, Settings


event_requests = click.option(
    "--event-requests",
    type=int,
    metavar="N",
    help="Send at most N requests for events; later exports go on from there.",
)


def export_settings(flags: dict[str, Any]) -> "Settings":
    from tasklake.settings import load_settings

    settings = load_settings(**flags)
    if flags.get("event_requests") is not None and not settings.fetching.events:
        raise UsageError("--event-requests limits the reading of events, which is off. Add --events, or leave it out.")
    return settings


def tell_errors(outcome: "Outcome") -> int:
    for error in outcome.errors:
        log.error("Error: %s", error)
    return outcome.exit_status


@click.command()
@options.exporting
@event_requests
@click.option(
    "--prefect/--no-prefect", default=None, help="Run as a Prefect flow.  [default: if PREFECT_API_URL is set]"
)
@click.option("--dry-run", is_flag=True, help="Try all that the export needs, and change nothing.")
def export(dry_run: bool, **flags: Any) -> int:
    """Copy new and changed tasks into the lake.

    The first export reads every task. SOURCE is a location, written projects/PROJECT/locations/LOCATION. Add
    /agents/AGENT to export one agent. projects/PROJECT/locations/- finds a project's locations with tasks, and
    projects/-/locations/- those of every project. Without SOURCE, the setting `parents` lists them. Afterwards it
    writes your outputs, sends any new alerts to the URLs of `notify`, and fetches the URL of `heartbeat`.
    """
    if dry_run:
        return _rehearse(export_settings(flags))
    from tasklake.run import raise_alarm

    try:
        settings = export_settings(flags)
        return tell_errors(_export_as_flow(flags) if _is_flow(settings.running) else _export_directly(settings))
    except TasklakeError as error:  # One that has started returns its failures, and has sent their alerts.
        raise_alarm(SETTINGS if isinstance(error, UsageError) else EXPORT, error)
        raise


def _is_flow(running: "Running") -> bool:
    if running.dask and running.prefect is False:
        raise UsageError("--dask works through Prefect. Leave out --no-prefect.")
    return bool(running.dask or (os.environ.get("PREFECT_API_URL") if running.prefect is None else running.prefect))


def _export_as_flow(flags: dict[str, Any]) -> "Outcome":
    from tasklake.settings import overrides

    with prefect_ready():
        from tasklake_flows.export import run_flow

        return run_flow(overrides(**flags))


def _try_prefect(dask: str | None) -> str:
    with prefect_ready():
        from tasklake_flows.workers import open_workers

        with open_workers(dask) if dask else nullcontext():
            return "The export can run as a flow" + (", and Dask's scheduler answers." if dask else ".")


def _rehearse(settings: "Settings") -> int:
    from tasklake.dry_run import FAILED, Line, dry_run
    from tasklake.text import counted, printable

    failure_count = 0
    for line in dry_run(
        settings, {"Prefect": partial(_try_prefect, settings.running.dask)} if _is_flow(settings.running) else {}
    ):
        if isinstance(line, Line):
            failure_count += line.verdict == FAILED
            click.echo(printable(f"{line.verdict:<8} {line.subject}: {line.text}"))
        else:
            click.echo(f"\n{printable(str(line))}")
    outlook = f"would fail: {counted(failure_count, 'check')} failed" if failure_count else "would work"
    click.echo(f"\nThe export {outlook}. Nothing was changed.")
    return int(failure_count > 0)


def _export_directly(settings: "Settings") -> "Outcome":
    from tasklake.run import export_directly

    with shown_progress() as progress:
        return export_directly(settings, progress)


@click.command()
@options.exporting
@event_requests
@click.option("--cron", metavar="EXPRESSION", help="When to run, such as '0 * * * *'.")
@click.option(
    "--interval", metavar="LENGTH", help="How often to run, such as 30m. Use it instead of --cron.  [default: 1h]"
)
@click.option("--tz", metavar="ZONE", help="The setting tz: the time zone of --cron, and of the lake.  [default: UTC]")
@click.option("--name", default="tasklake", show_default=True, help="The deployment's name.")
def schedule(name: str, **flags: Any) -> None:
    """Export on a schedule, as a Prefect deployment.

    It needs a Prefect server, named by PREFECT_API_URL, and runs until you stop it. SOURCE is as for `tasklake export`.
    Each run reads tasklake.toml again. To change when it runs, restart it.
    """
    from tasklake.run import check_export
    from tasklake.settings import notify_urls, overrides
    from tasklake.terms.stated import named_terms

    settings = export_settings(flags)
    named_terms(settings.terms, with_prices=False)
    check_export(settings, notify_urls(settings))  # Before Prefect, which is slow to import.
    from tasklake.dates import parse_zone
    from tasklake_flows.schedule import schedule_of, serve

    when = schedule_of(settings.running, parse_zone(settings.terms.tz or "UTC").key)
    if not name.strip() or set(name) & set("/%&><"):
        raise UsageError(f"{name!r} can't name a deployment. Leave out / % & > and <.")
    with prefect_ready(needs_server=True):
        log.info(
            "Serving tasklake-export/%s into %s. Ctrl-C pauses the schedule.",
            name,
            settings.lake if "://" in settings.lake else Path(settings.lake).absolute(),
        )
        serve(settings.origin.file, overrides(**flags), name, when)


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@options.lake
@click.option("--observed-at", metavar="TIME", help="When the files were saved.  [default: their newest updateTime]")
@click.option("--tz", metavar="ZONE", help="The time zone of --observed-at.  [default: the setting tz, or UTC]")
@options.no_text
def import_(files: tuple[Path, ...], observed_at: str | None, tz: str | None, **flags: Any) -> int:
    """Add tasks from saved replies of the API.

    Each FILE holds replies of ListTasks, arrays of tasks, single tasks or JSON Lines, and may be gzipped. Importing
    a file twice changes nothing.
    """
    from tasklake.dates import parse_moment, parse_zone
    from tasklake.export.importing import import_files
    from tasklake.export.outcome import summarize

    # Without --tz, which is only for --observed-at, and so is not recorded.
    storage, settings = options.opened(**flags)
    zone = parse_zone(tz or settings.terms.tz or "UTC")
    moment = None if observed_at is None else parse_moment(observed_at, zone, "--observed-at")
    no_text, keep_text_days = settings.fetching.no_text, settings.keep_text_days
    outcome = import_files(storage, settings.reading, files, moment, no_text=no_text, keep_text_days=keep_text_days)
    log.info(summarize(outcome.runs[0]))
    return tell_errors(outcome)


@contextmanager
def shown_progress() -> Iterator["Progress"]:
    from tasklake.export.scope import Progress

    if not sys.stderr.isatty():
        yield Progress()
        return
    from rich import progress

    from tasklake.render.tables import console_on

    columns = (progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False))
    counts = (progress.TextColumn("{task.fields[count]}"), progress.TimeElapsedColumn())
    with progress.Progress(*columns, *counts, console=console_on(sys.stderr), transient=True) as display:
        line = display.add_task("Starting", total=None, count="")

        class Shown(Progress):
            def begin(self, activity: str, total: int | None = None) -> None:
                self._of_total = f" of {total:,}" if total else ""
                display.update(line, description=activity, completed=0, count="")

            def advance(self, count: int) -> None:
                display.advance(line, count)
                display.update(line, count=f"{display.tasks[0].completed:,.0f}{self._of_total} tasks")

        yield Shown()
