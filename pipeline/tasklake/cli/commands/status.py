"""`tasklake status`."""

import logging
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasklake.api.exclusion import RETIRED_BECAUSE, how_to_exclude
from tasklake.cli import options
from tasklake.cli.options import storage_of
from tasklake.errors import TasklakeError
from tasklake.text import counted, printable

if TYPE_CHECKING:
    from tasklake.reports.reader import Reader

log = logging.getLogger(__name__)


@click.command()
@click.argument("parents", metavar="[SOURCE]...", nargs=-1)
@options.lake
@click.option(
    "--max-age",
    metavar="LENGTH",
    help="Exit with 1 if a source has had no successful run for this long, such as 2h.  [default: the setting max_age]",
)
@options.together(options.tz, options.output)
def status(
    parents: tuple[str, ...],
    lake: str | None,
    max_age: str | None,
    tz: str | None,
    format: str | None,
    output: Path | None,
) -> None:
    """Show how fresh the lake is.

    For each source (a location or an agent that you export), it shows the last successful run and the last error. It
    also shows what each wildcard's search found, how far the reading of events has come, and the latest closed month.
    If you name sources, --max-age checks only those.
    """
    from tasklake.graph.runner import records_of
    from tasklake.render.destination import destination
    from tasklake.reports.freshness import scope_status, stale_scopes
    from tasklake.reports.notes.events import event_sentences
    from tasklake.reports.options import parse_options
    from tasklake.reports.reader import open_reader
    from tasklake.settings import load_settings, parse_duration, whereabouts

    settings = load_settings(lake=lake, max_age=max_age)
    age = settings.max_age
    seconds = None if age is None else parse_duration(age, "--max-age" if max_age else "max_age")
    target, places = destination(format, output), whereabouts(settings.lake)
    with open_reader(storage_of(lake), parse_options(tz=tz)) as reader:
        now = datetime.now(UTC)
        rows = records_of(scope_status(reader, now))
        stale = stale_scopes(rows, parents, seconds, reader.project_ids) if seconds else []
        lines = [line for row in rows for line in _status_lines(row)]
        searches = _search_lines(reader)
        lines += [*searches, *event_sentences(reader)]
        lines += map(_close_line, reader.records("standing_closes")[-1:])
        text = "\n".join(map(printable, lines + places))
        target.send(reader, lambda: scope_status(reader, now), lambda console: console.print(text, soft_wrap=True))
    for line in searches + places if target.format != "table" else ():
        log.info(printable(line))
    if stale:
        advice = f"Check the schedule. {how_to_exclude(stale)}".rstrip()
        raise TasklakeError(f"Stale, with no good run within {age}: {', '.join(stale)}. {advice}")


def _status_lines(row: dict[str, Any]) -> list[str]:
    from tasklake.render.cells import duration

    lines = [f"{row['scope']}: {counted(row['task_count'], 'task')}, {counted(row['run_count'], 'run')}"]
    if row["last_good_at"]:
        counts = (counted(row[f"{noun}_count"], noun) for noun in ("version", "request", "reject"))
        when = f"{row['last_good_at']:%Y-%m-%d %H:%M %Z}, {duration(row['age_seconds'])} ago"
        lines.append(f"  last good run  {when} ({row['mode']}: {', '.join(counts)})")
    else:
        lines.append("  last good run  none")
    if row["retired_as"]:
        lines.append(f"  retired, as {RETIRED_BECAUSE[row['retired_as']]}")
    elif row["last_error"]:
        since, advice = ("", how_to_exclude([row["scope"]])) if row["is_failing"] else (" (recovered since)", "")
        when = f"{row['last_error_at']:%Y-%m-%d %H:%M %Z}{since}"
        lines.append(f"  last error     {when}: {row['last_error']} {advice}".rstrip())
    return lines


def _search_lines(reader: "Reader") -> list[str]:
    import msgspec

    from tasklake.export.findings import Finding, in_words
    from tasklake.reports.notes.sources import place_of, search_gaps, sources_of

    lines = []
    for wildcard, group in groupby(reader.records("latest_searches"), key=lambda row: row["wildcard"]):
        rows = list(group)
        lines.append(f"{wildcard}: {in_words(msgspec.convert(rows, list[Finding]))}")
        lines.append(f"  last search    {rows[0]['searched_at'] or rows[0]['recorded_at']:%Y-%m-%d %H:%M %Z}")
    gaps = search_gaps(reader)
    return lines + [
        f"Unknown spend, {gap['outcome']} at {place_of(gap)}: {gap['error']} {how_to_exclude(sources_of(gap))}".rstrip()
        for gap in gaps
    ]


def _close_line(close: dict[str, Any]) -> str:
    from tasklake.reports.notes.closing import described

    when = f"{close['closed_at']:%Y-%m-%d %H:%M %Z}"
    return f"Latest closed month: {close['month']} in {close['tz']}, closed {when}: {described(close)}"
