"""`tasklake dashboard`."""

import logging
from pathlib import Path
from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.options import storage_of

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    default="dashboard.html",
    show_default=True,
    help="The HTML file to write.",
)
@options.together(options.lake, options.filters, options.pricing)
def dashboard(lake: str | None, output: Path, **flags: Any) -> None:
    """Write one HTML page that works offline and can be mailed.

    It leads with the cost, the dearest team and the largest saving, and a closed month's charge. Then come budgets,
    alerts, changes, the dearest task trees and status over time. With --label, it holds no other team's figures.
    """
    from tasklake.delivery.dashboard import write_dashboard
    from tasklake.reports.options import parse_options

    storage, chosen = storage_of(lake), parse_options(**flags)
    write_dashboard(storage, chosen, output.expanduser())
    options.print_asides(storage, chosen)
    log.info("Wrote %s.", output)
