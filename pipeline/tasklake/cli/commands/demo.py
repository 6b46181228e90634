"""`tasklake demo`."""

import logging
import sys
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

import click

from tasklake.cli.suggestions import command_line

if TYPE_CHECKING:
    from rich.console import Console

    from tasklake.export.outcome import Outcome
    from tasklake.settings import Settings
    from tasklake.storage.base import Storage

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--lake",
    metavar="PATH",
    envvar="TASKLAKE_LAKE",
    default="data/demo",
    help="The folder for the demo's lake.  [default: data/demo]",
)
@click.option(
    "--prefect/--no-prefect",
    default=True,
    envvar="TASKLAKE_PREFECT",
    help="Run the last export as a Prefect flow.  [default: --prefect]",
)
def demo(lake: str, prefect: bool) -> None:
    """Try tasklake on a simulated project, with no account.

    It exports the project a few times, and shows spend per subtask, status over time and cost by team. An earlier
    simulated lake in the same place is replaced.
    """
    from tasklake.cli.prefect_setup import prefect_ready
    from tasklake.demo import start_afresh
    from tasklake.render.terminal import console_on
    from tasklake.settings import Settings, in_force
    from tasklake.storage.places import open_storage

    storage, console = open_storage(lake), console_on(sys.stdout)
    with in_force(Settings()), prefect_ready() if prefect else nullcontext():  # None of the user's settings apply.
        start_afresh(storage)
        _export(storage, prefect)
        _show_reports(console, storage)
    console.print(f"\nThese tasks are simulated, and their lake is in {lake}. Try next:", style="bold", soft_wrap=True)
    for command in next_commands(lake):
        console.print(f"  {command}", soft_wrap=True)


def _export(storage: "Storage", prefect: bool) -> None:
    from tasklake.demo import EXPORT_TIMES, simulate_exports
    from tasklake.export.outcome import summarize
    from tasklake.export.steps import export

    how = ", the last through Prefect" if prefect else ""
    log.info("Exporting a simulated project on %d days%s.", len(EXPORT_TIMES), how)
    logging.getLogger("tasklake.export").setLevel(logging.WARNING)
    # A flow also writes reports and checks alerts, which is worth the wait only once.
    for outcome in simulate_exports(storage, partial(export, is_demo=True), _run_as_flow if prefect else None):
        log.info("  %s: %s", f"{outcome.runs[0].finished_at:%Y-%m-%d}", summarize(outcome.runs[0]).split(": ")[1])


def _run_as_flow(settings: "Settings") -> "Outcome":
    from tasklake_flows.export import run_flow

    return run_flow(settings, is_demo=True)


def _show_reports(console: "Console", storage: "Storage") -> None:
    from tasklake.demo import FIRST_EXPORT_AT, RUNAWAY_ROOT, plain_options
    from tasklake.render.screens import print_report
    from tasklake.reports.catalog import REPORTS
    from tasklake.reports.notes import notes_of
    from tasklake.reports.reader import open_reader

    for name, filters in (
        ("spend-per-subtask", {"root": RUNAWAY_ROOT}),
        ("status-over-time", {"since": FIRST_EXPORT_AT}),
        ("cost", {"by": "label:team"}),
    ):
        with open_reader(storage, plain_options(**filters)) as reader:
            console.print(f"\n{REPORTS[name].question} (report {name})", style="bold")
            print_report(console, reader, REPORTS[name], None)
            if name == "cost":
                # With no advice, as this command takes none of its flags.
                total, *rest = notes_of(reader, REPORTS[name], is_explaining=False)
                for note in (total, *(each for each in rest if each.is_warning)):
                    console.print(note.text, soft_wrap=True)


def next_commands(lake: str) -> list[str]:
    from pathlib import Path

    from tasklake.demo import BILL_FILE, RUNAWAY_TASK

    at, folder = ("--lake", lake), Path(lake).expanduser()
    bill = folder / BILL_FILE  # In a bucket, it is no file that a command can be given.
    return [
        command_line("show", RUNAWAY_TASK, *at),
        command_line("report", "statement", "--month", "2026-11", "--by", "label:team", *at),
        *[command_line("report", "reconcile", "--month", "2026-11", "--bill", str(bill), *at)] * bill.exists(),
        command_line("alerts", *at),
        command_line("dashboard", "--output", "dashboard.html", *at),
    ]
