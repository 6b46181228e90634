"""`tasklake outputs`."""

import logging
from typing import Any

import click

from tasklake.cli import options
from tasklake.errors import UsageError

log = logging.getLogger(__name__)


@click.command()
@options.together(options.lake, options.tz, options.pricing)
def outputs(lake: str | None, **flags: Any) -> int:
    """Write the report files that tasklake.toml asks for.

    Each [[outputs]] table names a report and a path. Every export writes them too.
    """
    from tasklake.delivery.outputs.writing import write_outputs
    from tasklake.reports.options import parse_options
    from tasklake.settings import load_settings

    settings = load_settings(lake=lake)
    if not settings.outputs:
        raise UsageError(
            "No outputs are declared. Add one to tasklake.toml:\n\n"
            '[[outputs]]\nreport = "charges"\npath = "out/charges.csv"'
        )
    errors = write_outputs(settings, **flags)
    options.print_asides(options.storage_of(lake), parse_options())
    for error in errors:
        log.error("Error: %s", error)
    return 1 if errors else 0
