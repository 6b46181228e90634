"""`tasklake status`: how each source's exports are going."""

import logging
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby

import msgspec

from tasklake.api.findings import Finding, findings_in_words
from tasklake.api.names import RETIRED_BECAUSE, Parent, ProjectIds, how_to_exclude, parse_parent
from tasklake.graph.runner import Row
from tasklake.render.cells import duration
from tasklake.render.destination import Destination
from tasklake.reports.notes.closing import described
from tasklake.reports.notes.subjects import event_progress, on_events, place_of, search_gaps, sources_of
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.storage.base import Storage
from tasklake.text import counted, printable

log = logging.getLogger(__name__)


@rereading
def show_status(
    storage: Storage, options: Options, parents: Sequence[str], places: list[str], target: Destination
) -> list[str]:
    """Returns the sources that are older than `max_age`."""
    with open_reader(storage, options) as lake:
        reader = lake.with_values(now=datetime.now(UTC))
        rows, searches = reader.records("status_rows"), _search_lines(reader)
        lines = [*(line for row in rows for line in _status_lines(row)), *searches, *_event_lines(reader)]
        text = "\n".join(map(printable, [*lines, *map(_close_line, reader.records("standing_closes")[-1:]), *places]))
        target.send(reader, lambda: reader.runner.relation("status_rows"), lambda out: out.print(text, soft_wrap=True))
        for line in searches + places if target.format != "table" else ():
            log.info(printable(line))
        max_age = options.reading.max_age_seconds
        return _stale_scopes(rows, parents, max_age, reader.snapshot.project_ids) if max_age else []


def _stale_scopes(rows: list[Row], parents: Sequence[str], max_age_seconds: float, ids: ProjectIds) -> list[str]:
    """Among the given parents or, with none, all. Imports count only in a lake that has nothing else."""
    wanted = [ids.by_id(parse_parent(parent)) for parent in parents]
    rows = [row for row in rows if row["parent"] != "import"] or rows
    rows = [row for row in rows if not wanted or any(_is_of(row, parent, ids) for parent in wanted)]
    fresh = {row["scope"] for row in rows if row["age_seconds"] is not None and row["age_seconds"] <= max_age_seconds}
    # An export of a whole parent covers each of its filters.
    stale = [row["scope"] for row in rows if not ({row["scope"], row["parent"]} & fresh or row["retired_as"])]
    return stale + [str(parent) for parent in wanted if not any(_is_of(row, parent, ids) for row in rows)]


def _is_of(row: Row, parent: Parent, ids: ProjectIds) -> bool:
    return row["parent"] != "import" and parent.covers(ids.by_id(parse_parent(row["parent"])))


def _status_lines(row: Row) -> list[str]:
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


def _search_lines(reader: Reader) -> list[str]:
    lines = []
    for wildcard, group in groupby(reader.records("latest_searches"), key=lambda row: row["wildcard"]):
        rows = list(group)
        lines.append(f"{wildcard}: {findings_in_words(msgspec.convert(rows, list[Finding]))}")
        lines.append(f"  last search    {rows[0]['searched_at'] or rows[0]['recorded_at']:%Y-%m-%d %H:%M %Z}")
    gaps = search_gaps(reader)
    return lines + [
        f"Unknown spend, {gap['outcome']} at {place_of(gap)}: {gap['error']} {how_to_exclude(sources_of(gap))}".rstrip()
        for gap in gaps
    ]


def _close_line(close: Row) -> str:
    when = f"{close['closed_at']:%Y-%m-%d %H:%M %Z}"
    return f"Latest closed month: {close['month']} in {close['tz']}, closed {when}: {described(close)}"


def _event_lines(reader: Reader) -> list[str]:
    row = event_progress(reader)
    words = []
    if (share := row["metered_share"]) is not None:  # Rounded down, so that 100% means all.
        words.append(f"Of all tokens in the lake, {math.floor(share * 1000 + 1e-9) / 10:g}% are metered.")
    if row["unread_task_count"] is None:
        words.append("The last export read no events. `tasklake export --events` reads them, if the server has any.")
    elif not row["unread_task_count"]:
        words.append("No task has events waiting to be read.")
    return [*filter(None, [" ".join(words)]), *map(str, on_events(reader))]
