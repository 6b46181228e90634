"""`tasklake emulate`."""

import logging
import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tasklake.cli.suggestions import command_line
from tasklake.errors import TasklakeError

if TYPE_CHECKING:
    from tasklake.emulator.server import Emulator

log = logging.getLogger(__name__)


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
    from tasklake.storage.places import open_storage

    storage = open_storage(lake)
    with _emulator(port) as emulator:
        start_afresh(storage)
        with suppress(KeyboardInterrupt):
            _introduce(emulator, lake)
            while True:
                time.sleep(3600)
    log.info("Stopped. What was exported stays in %s until the next start.", lake)


def _emulator(port: int) -> "Emulator":
    from tasklake.emulator.live import live_emulator
    from tasklake.export.simulated import EMULATED_PROJECT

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
