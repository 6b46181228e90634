"""`tasklake schedule`."""

import logging
from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.exporting import event_requests, export_settings
from tasklake.errors import UsageError

log = logging.getLogger(__name__)


@click.command()
@options.exporting
@event_requests
@click.option("--cron", metavar="EXPRESSION", help="When to run, such as '0 * * * *'.")
@click.option(
    "--interval", metavar="LENGTH", help="How often to run, such as 30m. Use it instead of --cron.  [default: 1h]"
)
@click.option("--tz", metavar="ZONE", help="The setting tz: the time zone of --cron, and of the lake.  [default: UTC]")
@click.option("--name", default="tasklake", show_default=True, help="The deployment's name.")
def schedule(name: str, **flags: Any) -> None:
    """Export on a schedule, as a Prefect deployment.

    It needs a Prefect server, named by PREFECT_API_URL, and runs until you stop it. SOURCE is as for `tasklake export`.
    Each run reads tasklake.toml again. To change when it runs, restart it.
    """
    from tasklake.export.follow_up import check_export
    from tasklake.terms.stated import named_terms

    settings = export_settings(flags)
    named_terms(settings, with_prices=False)
    check_export(settings)  # Before Prefect, which is slow to import.
    from tasklake.cli.prefect_setup import prefect_ready
    from tasklake.dates import parse_zone
    from tasklake.settings import overrides
    from tasklake_flows.schedule import schedule_of, serve

    when = schedule_of(settings, parse_zone(settings.tz or "UTC").key)
    if not name.strip() or set(name) & set("/%&><"):
        raise UsageError(f"{name!r} can't name a deployment. Leave out / % & > and <.")
    with prefect_ready(needs_server=True):
        log.info("Serving tasklake-export/%s into %s. Ctrl-C pauses the schedule.", name, settings.lake)
        serve(overrides(**flags), name, when)
