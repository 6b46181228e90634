"""Options that several commands share. None has a default here, so that variables and tasklake.toml can give one."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tasklake.text import printable

if TYPE_CHECKING:
    from tasklake.reports.notes.note import Note
    from tasklake.settings import Settings
    from tasklake.storage.base import Storage

F = TypeVar("F", bound=Callable[..., Any])
FORMATS = ("table", "csv", "json", "parquet", "xlsx")
lake = click.option("--lake", metavar="PATH", help="The lake's folder, or gs://BUCKET/PATH.  [default: data/lake]")
tz = click.option("--tz", metavar="ZONE", help="The time zone, such as Europe/Berlin.  [default: the lake's]")
no_text = click.option("--no-text", is_flag=True, default=None, help="Keep no titles, summaries or other free text.")
limit = click.option("--limit", type=int, metavar="N", help="Keep only the first N rows.")
explain = click.option("--explain", is_flag=True, help="Print every note: the sources of rates, and all assumptions.")


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def opened(lake: str | None, **flags: Any) -> "tuple[Storage, Settings]":
    """The lake and the settings, which a command reads once."""
    from tasklake.settings import checked_settings
    from tasklake.storage import open_storage

    settings = checked_settings(lake=lake, **flags)
    return open_storage(settings.lake), settings


def print_notes(notes: "Iterable[Note]", is_explaining: bool, is_below_table: bool = False) -> None:
    """To stderr: the total and the largest warnings, or all. A table may have used one line for its marks."""
    from tasklake.reports.notes.note import MOST_LINES, lines_of

    for line in lines_of(notes, is_explaining, MOST_LINES - is_below_table):
        logging.getLogger(__name__).info(printable(line))


output = together(
    click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="The format of the rows. Without it, the ending of --output decides, and otherwise it is a table.",
    ),
    click.option("--output", "-o", type=Path, metavar="FILE", help="Write to this file instead of stdout."),
)

pricing = together(
    click.option("--prices", metavar="FILE", help="What if this file's rates won over the built-in ones?"),
    click.option(
        "--default-model",
        metavar="[AGENT=]MODEL",
        multiple=True,
        help="What if tasks that name no model had this one? With AGENT=, it is for that agent's tasks. Repeatable.",
    ),
    click.option(
        "--output-share",
        type=float,
        metavar="SHARE",
        help="What if this share of estimated tokens, such as 0.2, were priced as output?",
    ),
    click.option(
        "--discount",
        metavar="PERCENT",
        multiple=True,
        help='What if the built-in rates had this discount, such as 15% or "20% from 2026-11-01"? Repeatable.',
    ),
    click.option(
        "--regional-premium/--no-regional-premium",
        default=None,
        help="What if the 10% that some models cost outside the location `global` were added, or were not?",
    ),
)

filters = together(
    click.option(
        "--since",
        metavar="DATE",
        help="Start at this date or time. You can also write yesterday, or 7d for seven days ago.",
    ),
    click.option("--until", metavar="DATE", help="Stop just before this date or time."),
    click.option("--month", metavar="YYYY-MM|last|this", help="Select one calendar month, such as 2026-11."),
    tz,
    click.option(
        "--grain",
        metavar="hour|day|week|month",
        help="The length of each period, in a report over time.  [default: day]",
    ),
    click.option("--root", metavar="TASK", help="Select this task and its subtasks. Give its id or its full name."),
    click.option("--agent", metavar="AGENT", help="Select this agent's tasks."),
    click.option(
        "--label",
        metavar="KEY=VALUE",
        multiple=True,
        help="Select tasks that have or inherit this label. With no VALUE, select those that lack it. Repeatable.",
    ),
    click.option(
        "--by",
        metavar="DIMENSION",
        multiple=True,
        help="Group by task, root, title, job, depth, agent, model, project, location, status, period or label:KEY. "
        "Repeatable.",
    ),
)

exporting = together(
    click.argument("parents", metavar="[SOURCE]...", nargs=-1),
    lake,
    click.option(
        "--events/--no-events",
        default=None,
        help="Whether to read each task's events, which give its model calls, tool calls and exact status history. "
        "Without them, cost is an estimate that leaves out cached input.  [default: read them]",
    ),
    click.option(
        "--filter",
        metavar="FILTER",
        help="Export only the tasks that match this filter of the API, such as labels.team=search.",
    ),
    click.option("--full", is_flag=True, default=None, help="Read every task again, and not only those that changed."),
    no_text,
    click.option(
        "--max-rpm",
        type=int,
        metavar="N",
        help="The most requests a minute to each project and location. 0 means no limit.  [default: 300]",
    ),
    click.option("--endpoint", metavar="URL", help="Send the requests to this address instead of Google's."),
    click.option("--dashboard", metavar="FILE", help="Write the dashboard to this file after each export."),
    click.option(
        "--dask",
        metavar="ADDRESS",
        help="Fetch on the workers of this Dask scheduler. The export then runs through Prefect.",
    ),
)
