"""Many hourly exports in one process."""

import multiprocessing
from pathlib import Path

from benchmarks.server import Server
from tasklake.run import export_directly

CHANGES_AN_HOUR = 20


def export_hourly(server: Server, lake: Path, export_count: int) -> None:
    process = multiprocessing.get_context("fork").Process(target=_export, args=(server, lake, export_count))
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit("The hourly exports failed.")


def _export(server: Server, lake: Path, export_count: int) -> None:
    from tasklake.settings import settings_of

    settings = settings_of(lake=str(lake), parents=(server.parent,), endpoint=server.url, max_rpm=0, events=False)
    for _ in range(export_count):
        server.call("pass_an_hour", CHANGES_AN_HOUR)
        if errors := export_directly(settings).errors:
            raise SystemExit(errors[0])
