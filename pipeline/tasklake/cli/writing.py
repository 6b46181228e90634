"""Commands that fill a lake."""

import logging
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasklake.cli import options
from tasklake.errors import UsageError

if TYPE_CHECKING:
    from tasklake.export.steps import Outcome
    from tasklake.settings import Settings

log = logging.getLogger(__name__)

NEXT_STEPS = (
    "report cost --by label:team --month 2026-11",
    "report budgets",
    "dashboard --output dashboard.html",
    'sql "select agent, count(*) from tasks group by agent"',
)


@click.command()
@click.option("--lake", metavar="PATH", envvar="TASKLAKE_LAKE", default="data/demo", show_default=True)
@click.option("--prefect/--no-prefect", default=True, envvar="TASKLAKE_PREFECT", help="[default: as a Prefect flow]")
def demo(lake: str, prefect: bool) -> None:
    """Export a simulated project for 8 days, and show both reports."""
    from contextlib import ExitStack
    from functools import partial

    from tasklake.cli.prefect_setup import prefect_ready
    from tasklake.demo import EXPORT_COUNT, simulate_exports, start_afresh
    from tasklake.export.steps import export as run_export
    from tasklake.export.steps import summarize
    from tasklake.lake.storage import open_storage

    storage = open_storage(lake)
    start_afresh(storage)
    log.info("Exporting a simulated project on %d days%s.", EXPORT_COUNT, ", through Prefect" if prefect else "")
    logging.getLogger("tasklake.export").setLevel(logging.WARNING)
    with ExitStack() as stack:
        run = partial(run_export, is_demo=True)
        if prefect:
            stack.enter_context(prefect_ready())
            from tasklake_flows.export import run_flow

            run = partial(run_flow, is_demo=True)
        for outcome in simulate_exports(storage, run):
            log.info("  %s: %s", f"{outcome.runs[0].finished_at:%Y-%m-%d}", summarize(outcome.runs[0]).split(": ")[1])
    _show_demo(lake)


def _show_demo(lake: str) -> None:
    from tasklake.cli.terminal import console_on
    from tasklake.demo import FIRST_EXPORT_AT
    from tasklake.lake.storage import open_storage
    from tasklake.output.screens import print_report
    from tasklake.reports.catalog import REPORTS
    from tasklake.reports.notes import notes_on
    from tasklake.reports.options import parse_options
    from tasklake.reports.reader import open_reader

    console = console_on(sys.stdout)
    for name, since in (("spend-per-subtask", None), ("status-over-time", FIRST_EXPORT_AT), ("cost", None)):
        with open_reader(open_storage(lake), parse_options(since=since)) as reader:
            console.print(f"\n{REPORTS[name].question} (report {name})", style="bold")
            print_report(console, reader, REPORTS[name], None, most_trees=3)
            for note in notes_on(reader, REPORTS[name]) if name == "cost" else ():
                console.print(note, style="dim", soft_wrap=True)
    console.print(f"\nThe simulated lake is in {lake}. Try next:", style="bold", soft_wrap=True)
    for step in NEXT_STEPS:
        console.print(f"  tasklake {step} --lake {shlex.quote(lake)}", soft_wrap=True)


@click.command()
@options.exporting
@click.option(
    "--prefect/--no-prefect", default=None, help="Run as a Prefect flow.  [default: if PREFECT_API_URL is set]"
)
def export(**flags: Any) -> int:
    """Fetch tasks into the lake: all the first time, then what changed.

    PARENT is projects/PROJECT/locations/LOCATION, with /agents/AGENT after it for one agent.
    """
    from tasklake.export.steps import export as run_export

    settings = _checked_settings(flags)
    if settings.dask and settings.prefect is False:
        raise UsageError("--dask works through Prefect. Leave out --no-prefect.")
    if settings.dask or (bool(os.environ.get("PREFECT_API_URL")) if settings.prefect is None else settings.prefect):
        from tasklake.cli.prefect_setup import prefect_ready

        with prefect_ready():
            from tasklake_flows.export import run_flow

            return _tell(run_flow(settings))
    from tasklake.cli.progress import shown_progress

    with shown_progress() as progress:
        outcome = run_export(settings, progress)
    status = _tell(outcome)
    if settings.dashboard and outcome.good_runs:
        from tasklake.export.results import refresh_dashboard

        refresh_dashboard(settings)
    return status


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@options.lake
@click.option("--observed-at", metavar="TIME", help="When the files were saved.  [default: their newest updateTime]")
@options.tz
@options.no_text
def import_(files: tuple[Path, ...], observed_at: str | None, **flags: Any) -> int:
    """Add saved ListTasks replies: pages, arrays, single tasks or JSON Lines."""
    from tasklake.export.importing import import_files
    from tasklake.lake.storage import open_storage
    from tasklake.reports.dates import parse_moment, parse_zone
    from tasklake.settings import load_settings

    settings = load_settings(**flags)
    moment = None if observed_at is None else parse_moment(observed_at, parse_zone(settings.tz), "--observed-at")
    return _tell(import_files(open_storage(settings.lake), files, moment, with_text=not settings.no_text))


@click.command()
@options.exporting
@click.option("--cron", metavar="EXPRESSION", help="When to run, such as '0 * * * *'.")
@click.option("--interval", metavar="LENGTH", help="Or how often, such as 30m.  [default: 1h]")
@options.tz
@click.option("--name", default="tasklake", show_default=True, help="The deployment's name.")
def schedule(name: str, **flags: Any) -> None:
    """Serve the export as a scheduled Prefect deployment, until stopped."""
    from tasklake.cli.prefect_setup import prefect_ready
    from tasklake.reports.dates import parse_zone
    from tasklake_flows.schedule import schedule_of, serve

    settings = _checked_settings(flags)
    when = schedule_of(settings, parse_zone(settings.tz).key)
    if not name.strip() or set(name) & set("/%&><"):
        raise UsageError(f"{name!r} can't name a deployment. Leave out / % & > and <.")
    with prefect_ready(needs_server=True):
        log.info("Serving tasklake-export/%s into %s. Ctrl-C pauses the schedule.", name, settings.lake)
        serve(settings, name, when)


def _checked_settings(flags: dict[str, Any]) -> "Settings":
    """With full paths, since a flow may run in another folder."""
    import msgspec

    from tasklake.export.steps import scopes_of
    from tasklake.settings import load_settings

    settings = load_settings(**flags)
    scopes_of(settings)
    paths = {name: getattr(settings, name) for name in ("lake", "prices", "dashboard")}
    full = {name: str(Path(path).expanduser().resolve()) for name, path in paths.items() if path and "://" not in path}
    return msgspec.structs.replace(settings, **full)


def _tell(outcome: "Outcome") -> int:
    from tasklake.export.steps import summarize

    for run in outcome.good_runs:
        log.info(summarize(run))
    for error in outcome.errors:
        log.error("Error: %s", error)
    return outcome.exit_status


COMMANDS = (demo, export, import_, schedule)
