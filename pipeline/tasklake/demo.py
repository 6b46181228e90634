"""The demo: a simulated project, exported on a few days, with a closed month, monthly budgets and a bill."""

import tomllib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from tasklake.emulator.bill import DEMO_MONTH, demo_bill
from tasklake.emulator.scenario import STARTS_AT, Scenario
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import World
from tasklake.errors import TasklakeError
from tasklake.export.outcome import Outcome
from tasklake.finance.months import Closing, close_month
from tasklake.finance.recording import apply_settings
from tasklake.lake.manifest import Manifest
from tasklake.lake.writer import DATA_FOLDERS, open_writer
from tasklake.reports.options import parse_options
from tasklake.run import export_directly
from tasklake.settings import settings_of
from tasklake.storage.base import Storage

FIRST_EXPORT_AT = datetime(2026, 11, 27, 18, tzinfo=UTC)
# The runaway starts after the second, and has just passed $50 at the third. Events give the history in between.
EXPORT_TIMES = tuple(FIRST_EXPORT_AT + timedelta(hours=hours) for hours in (0, 48, 74, 168))
RUNAWAY_ROOT, RUNAWAY_TASK = "3821e74bb7", "05b1009f79"
CLOSED_MONTH = f"{STARTS_AT:%Y-%m}"
BILL_FILE = f"bill-{DEMO_MONTH:%Y-%m}.csv"
# Not tasklake.toml, which would replace the user's own after `tasklake demo --lake .`.
SETTINGS_FILE = "demo.toml"
DEMO_TERMS = """\
# The terms of this simulated lake. To change them, name this file in TASKLAKE_CONFIG and run `tasklake terms --apply`.
lake = "."

[alerts]
max_wait = "12h"

[[budgets]]
name = "search"
label = "team=search"
monthly_usd = 90

[[budgets]]
name = "support"
label = "team=support"
monthly_usd = 50

[[budgets]]
name = "year-end"
label = "initiative=year-end"
monthly_usd = 8
"""


def start_afresh(storage: Storage) -> None:
    """Empty the lake, if it is a simulated one. A lake of real tasks is refused."""
    with open_writer(storage, is_demo=True) as writer:
        writer.replace_manifest(Manifest(is_demo=True))
        storage.remove([path for folder in (*DATA_FOLDERS, "tables", "staging") for path in storage.sizes(folder)])


def simulate_exports(
    storage: Storage, run_flow: Callable[[dict[str, Any]], Outcome] | None = None
) -> Iterator[Outcome]:
    """Make the demo's whole lake, and yield each export's outcome. Only the last goes through any `run_flow`."""
    world = World(now=STARTS_AT)
    scenario = Scenario(world)
    with Emulator(world) as emulator:
        flags = {"lake": storage.url, "parents": (world.parent,), "endpoint": emulator.url, "max_rpm": 0}
        for moment in EXPORT_TIMES:
            scenario.run_until(moment)
            if run_flow and moment == EXPORT_TIMES[-1]:
                outcome = run_flow(flags | {"is_demo": True})
            else:
                outcome = export_directly(settings_of(**flags), is_demo=True)
            if outcome.errors:
                raise TasklakeError(outcome.errors[0])
            if moment == FIRST_EXPORT_AT:
                _furnish(storage)
            yield outcome


def _furnish(storage: Storage) -> None:
    storage.write(SETTINGS_FILE, DEMO_TERMS.encode())
    storage.write(BILL_FILE, demo_bill().encode())
    terms = tomllib.loads(DEMO_TERMS)
    with open_writer(storage, is_demo=True) as writer:
        apply_settings(writer, settings_of(alerts=terms["alerts"], budgets=terms["budgets"]).reading)
    close_month(storage, parse_options(month=CLOSED_MONTH), Closing(allow_unpriced=True))
