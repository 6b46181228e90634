"""What the commands that fill a lake share."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasklake.errors import UsageError

if TYPE_CHECKING:
    from tasklake.export.outcome import Outcome
    from tasklake.settings import Settings

log = logging.getLogger(__name__)

event_requests = click.option(
    "--event-requests",
    type=int,
    metavar="N",
    help="Send at most N requests for events; later exports go on from there.",
)


def export_settings(flags: dict[str, Any]) -> "Settings":
    """With full paths, since a flow may run in another folder."""
    import msgspec

    from tasklake.settings import Settings, load_settings, with_paths_from

    settings = load_settings(**flags)
    if flags.get("event_requests") is not None and not settings.events:
        raise UsageError("--event-requests limits the reading of events, which is off. Add --events, or leave it out.")
    return Settings(**with_paths_from(Path.cwd(), msgspec.structs.asdict(settings)))


def tell(outcome: "Outcome") -> int:
    from tasklake.export.outcome import summarize

    for run in outcome.good_runs:
        log.info(summarize(run))
    return tell_errors(outcome)


def tell_errors(outcome: "Outcome") -> int:
    for error in outcome.errors:
        log.error("Error: %s", error)
    return outcome.exit_status
