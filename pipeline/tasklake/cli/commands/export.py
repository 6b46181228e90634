"""`tasklake export`."""

import os
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from tasklake.cli import options
from tasklake.cli.exporting import event_requests, export_settings, tell_errors
from tasklake.errors import TasklakeError, UsageError

if TYPE_CHECKING:
    from tasklake.settings import Settings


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
        return _rehearse(_settings(flags))
    from tasklake.delivery.alerts.faults import EXPORT, SETTINGS
    from tasklake.export.follow_up import raise_alarm

    try:
        settings = _settings(flags)
        return _export_as_flow(settings) if _is_flow(settings) else _export_directly(settings)
    except TasklakeError as error:  # One that has started returns its failures, and has sent their alerts.
        raise_alarm(SETTINGS if isinstance(error, UsageError) else EXPORT, error)
        raise


def _settings(flags: dict[str, Any]) -> "Settings":
    settings = export_settings(flags)
    if settings.dask and settings.prefect is False:
        raise UsageError("--dask works through Prefect. Leave out --no-prefect.")
    return settings


def _is_flow(settings: "Settings") -> bool:
    is_wanted = bool(os.environ.get("PREFECT_API_URL")) if settings.prefect is None else settings.prefect
    return is_wanted or bool(settings.dask)


def _export_as_flow(settings: "Settings") -> int:
    from tasklake.cli.prefect_setup import prefect_ready

    with prefect_ready():
        from tasklake_flows.export import run_flow

        return tell_errors(run_flow(settings))


def _try_prefect(settings: "Settings") -> str:
    from tasklake.cli.prefect_setup import prefect_ready

    with prefect_ready():
        from tasklake_flows.workers import open_workers

        with open_workers(settings.dask) if settings.dask else nullcontext():
            return "The export can run as a flow" + (", and Dask's scheduler answers." if settings.dask else ".")


def _rehearse(settings: "Settings") -> int:
    from tasklake.export.dry_run import FAILED, Line, dry_run
    from tasklake.text import counted, printable

    failure_count = 0
    for line in dry_run(settings, {"Prefect": partial(_try_prefect, settings)} if _is_flow(settings) else {}):
        if isinstance(line, Line):
            failure_count += line.verdict == FAILED
            click.echo(printable(f"{line.verdict:<8} {line.subject}: {line.text}"))
        else:
            click.echo(f"\n{printable(str(line))}")
    outlook = f"would fail: {counted(failure_count, 'check')} failed" if failure_count else "would work"
    click.echo(f"\nThe export {outlook}. Nothing was changed.")
    return int(failure_count > 0)


def _export_directly(settings: "Settings") -> int:
    from tasklake.cli.progress import shown_progress
    from tasklake.export.driver import Driver

    with shown_progress() as progress:
        result = Driver(settings, progress).run()
    return tell_errors(result)
