"""`tasklake views`."""

import logging
from pathlib import Path
from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.options import storage_of

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--output", "-o", type=Path, metavar="FILE", default="tasklake.duckdb", show_default=True, help="The file to write."
)
@options.together(options.lake, options.tz, options.pricing)
def views(lake: str | None, output: Path, **flags: Any) -> None:
    """Write a DuckDB file, to query the lake from other tools.

    The file has a view of each table and report, for the DuckDB shell, DBeaver or JupySQL. The views follow later
    exports and terms, so it takes no what-if. If you write the file again, the views and tables that you added to it
    are kept.
    """
    from tasklake.reports.options import parse_options
    from tasklake.settings import load_settings
    from tasklake.warehouses.views_file import write_views_file

    storage, chosen = storage_of(lake), parse_options(**flags)
    version = write_views_file(storage, chosen, output.expanduser(), load_settings().sql_dir)
    options.print_asides(storage, chosen)
    if version.startswith("v1."):
        log.info("Wrote %s. Open it with DuckDB 1.4 or later; it follows later exports.", output)
    else:
        log.info("Wrote %s. It follows later exports.", output)
        log.info("It holds objects of yours, so it still needs DuckDB 2.0. For DuckDB 1.4, give a new --output.")
