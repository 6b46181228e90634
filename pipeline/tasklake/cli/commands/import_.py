"""`tasklake import`."""

from pathlib import Path
from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.exporting import tell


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
    from tasklake.settings import load_settings

    settings = load_settings(**flags)  # Without --tz, which is only for --observed-at, and so is not recorded.
    zone = parse_zone(tz or settings.tz or "UTC")
    moment = None if observed_at is None else parse_moment(observed_at, zone, "--observed-at")
    return tell(import_files(settings, files, moment))
