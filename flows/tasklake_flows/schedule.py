"""Serving the export flow on a schedule."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from tasklake.dates import parse_duration
from tasklake.errors import UsageError
from tasklake.settings import Running
from tasklake_flows.export import export_flow
from tasklake_flows.parameters import parameters_of

# A run that comes due while one is going is dropped: the next would fetch the same changes.
NO_OVERLAP = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


def schedule_of(settings: Running, zone: str) -> Schedule:
    if settings.cron and settings.interval:
        raise UsageError("Both a cron and an interval are set. Keep one.")
    if not settings.cron:
        return Interval(timedelta(seconds=parse_duration(settings.interval or "1h", "--interval")), timezone=zone)
    try:
        return Cron(settings.cron, timezone=zone)
    except ValueError:
        raise UsageError(
            f"{settings.cron!r} is not a cron expression. Give five fields, such as '0 * * * *'."
        ) from None


def serve(file: str | None, overrides: dict[str, Any], name: str, schedule: Schedule) -> None:
    """Runs until it is stopped. Each run reads the settings file anew, and only `overrides` win over that."""
    if file and not os.environ.get("TASKLAKE_CONFIG"):
        # By name, so that a run fails if the file is gone. The default lake of a named file is in the current folder.
        os.environ["TASKLAKE_CONFIG"] = file
        os.chdir(Path(file).parent)
    export_flow.serve(
        name=name,
        schedule=schedule,
        parameters=parameters_of(overrides),
        global_limit=NO_OVERLAP,
        entrypoint_type=EntrypointType.MODULE_PATH,
        print_starting_message=False,
    )
