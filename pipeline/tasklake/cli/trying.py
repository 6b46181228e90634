"""The commands that need no account: `demo` and `emulate`."""

import logging
import os
import shlex
import shutil
import sys
import time
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasklake.errors import TasklakeError

log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from rich.console import Console

    from tasklake.emulator.server import Emulator
    from tasklake.export.outcome import Outcome
    from tasklake.storage.base import Storage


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
    from tasklake.render.tables import console_on
    from tasklake.storage import open_storage

    storage, console = open_storage(lake), console_on(sys.stdout)
    with prefect_ready() if prefect else nullcontext():
        start_afresh(storage)
        _export(storage, prefect)
        _show_reports(console, storage)
    console.print(f"\nThese tasks are simulated, and their lake is in {lake}. Try next:", style="bold", soft_wrap=True)
    for command in next_commands(lake):
        console.print(f"  {command}", soft_wrap=True)


def _export(storage: "Storage", prefect: bool) -> None:
    from tasklake.demo import EXPORT_TIMES, simulate_exports
    from tasklake.export.outcome import counts_of

    how = ", the last through Prefect" if prefect else ""
    log.info("Exporting a simulated project on %d days%s.", len(EXPORT_TIMES), how)
    for quiet in ("tasklake.export", "tasklake.run"):
        logging.getLogger(quiet).setLevel(logging.WARNING)
    for outcome in simulate_exports(storage, _run_as_flow if prefect else None):
        log.info("  %s: %s", f"{outcome.runs[0].finished_at:%Y-%m-%d}", counts_of(outcome.runs[0]))


def _run_as_flow(flags: dict[str, Any]) -> "Outcome":
    from tasklake_flows.export import run_flow

    return run_flow(flags)


def _show_reports(console: "Console", storage: "Storage") -> None:
    from tasklake.delivery.report import extras_of
    from tasklake.demo import FIRST_EXPORT_AT, RUNAWAY_ROOT
    from tasklake.reports.catalog import REPORTS
    from tasklake.reports.notes.subjects import notes_of
    from tasklake.reports.options import parse_options
    from tasklake.reports.reader import open_reader

    filters: dict[str, Any]
    for name, filters in (
        ("spend-per-subtask", {"root": RUNAWAY_ROOT}),
        ("status-over-time", {"since": FIRST_EXPORT_AT}),
        ("cost", {"by": "label:team"}),
    ):
        with open_reader(storage, parse_options(**filters)) as reader:
            console.print(f"\n{REPORTS[name].question} (report {name})", style="bold")
            extras_of(REPORTS[name]).screen(console, reader.with_values(is_for_screen=True), REPORTS[name], None)
            if name == "cost":
                # With no advice, as this command takes none of its flags.
                total, *rest = notes_of(reader, REPORTS[name], is_explaining=False)
                for note in (total, *(each for each in rest if each.is_warning)):
                    console.print(note.text, soft_wrap=True)


def next_commands(lake: str) -> list[str]:
    from tasklake.demo import BILL_FILE, RUNAWAY_TASK

    at, folder = ("--lake", lake), Path(lake).expanduser()
    bill = folder / BILL_FILE  # In a bucket, it is no file that a command can be given.
    reconcile = command_line("report", "reconcile", "--month", "2026-11", "--bill", str(bill), *at)
    return [
        command_line("show", RUNAWAY_TASK, *at),
        command_line("report", "statement", "--month", "2026-11", "--by", "label:team", *at),
        *([reconcile] if bill.exists() else []),
        command_line("alerts", *at),
        command_line("dashboard", "--output", "dashboard.html", *at),
    ]


@click.command()
@click.option(
    "--lake",
    metavar="PATH",
    default="data/emulated",
    help="The lake to export into: a folder, or gs://BUCKET/PATH.  [default: data/emulated]",
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=0, help="[default: any free port]")
def emulate(lake: str, port: int) -> None:
    """Serve a simulated project on this machine, to export from.

    It prints the export command, and then serves on 127.0.0.1 until Ctrl-C. The project goes on changing, so that you
    can try schedules, alerts and buckets with no account. Each start makes up new tasks, and so empties a simulated
    lake at --lake. A lake of real tasks is refused.
    """
    from tasklake.demo import start_afresh
    from tasklake.storage import open_storage

    storage = open_storage(lake)
    with _emulator(port) as emulator:
        start_afresh(storage)
        with suppress(KeyboardInterrupt):
            _introduce(emulator, lake)
            while True:
                time.sleep(3600)
    log.info("Stopped. What was exported stays in %s until the next start.", lake)


def _emulator(port: int) -> "Emulator":
    from tasklake.emulator.server import live_emulator
    from tasklake.export.steps import EMULATED_PROJECT

    try:
        return live_emulator(EMULATED_PROJECT, port, lambda: datetime.now(UTC))
    except OSError as error:
        raise TasklakeError(f"Port {port} can't be used: {error.strerror}. Give another --port, or none.") from None


def _introduce(emulator: "Emulator", lake: str) -> None:
    """Only the command goes to stdout, for a script to read."""
    from tasklake.settings import settings_file

    # The user's own settings could put simulated figures into real outputs, and send alerts on them to real people.
    config = Path(os.devnull) if settings_file() else None
    source = (emulator.apis[0].world.parent, "--endpoint", emulator.url)
    log.info(
        "Serving a simulated project at %s. Export it from another terminal, as often as you like:\n", emulator.url
    )
    click.echo(command_line("export", *source, "--max-rpm", "0", "--lake", lake, config=config))
    log.info("\nWith projects/-/locations/- as the source, it also finds a second project, and one that refuses you.")
    log.info("Several tasks arrive each minute, and one is running away. Press Ctrl-C to stop.")
    if config:
        log.info("TASKLAKE_CONFIG=%s keeps the simulated tasks out of your own outputs and alerts.", config)


def command_line(*arguments: str, config: Path | None = None) -> str:
    """`config` is a settings file for this one command, in place of the user's tasklake.toml."""
    variable = f"TASKLAKE_CONFIG={shlex.quote(str(config))} " if config else ""
    return variable + shlex.join([*_program(), *arguments])


def _program() -> list[str]:
    """After `make demo`, tasklake is in an environment that is not on the PATH."""
    if shutil.which("tasklake"):
        return ["tasklake"]
    return [sys.argv[0]] if Path(sys.argv[0]).name == "tasklake" else [sys.executable, "-m", "tasklake"]
