"""Events that are not in the lake yet, or never will be."""

import math
from collections.abc import Iterator

from tasklake.graph.runner import Row, records_of
from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import UNKNOWN, Note
from tasklake.reports.reader import Reader
from tasklake.text import about_how_long, counted


def on_events(about: About) -> Iterator[Note]:
    return _gaps(_progress(about.reader), is_of_tools="tool_calls" in about.report.reach)


def about_estimates(reader: Reader) -> str:
    """The advice for estimated cost. Where events are being read, asking for them would change nothing."""
    is_off = _progress(reader)["unread_task_count"] is None
    return "`tasklake export --events` reads the calls." if is_off else "See `tasklake status`."


def event_sentences(reader: Reader) -> list[str]:
    """For `tasklake status`, which also says when all is well."""
    row = _progress(reader)
    if row["unread_task_count"] is None:
        state = "The last export read no events. `tasklake export --events` reads them, if the server has any."
    else:
        state = "" if row["unread_task_count"] + row["reread_task_count"] else "No task has events waiting to be read."
    lines = [f"{_metered(row)} {state}".strip(), *map(str, _gaps(row, is_of_tools=False))]
    return [line for line in lines if line]


def _progress(reader: Reader) -> Row:
    (row,) = records_of(reader.runner.defined_relation("event_progress"))
    return row


def _gaps(row: Row, is_of_tools: bool) -> Iterator[Note]:
    if count := row["unread_task_count"]:
        text = f"The events of {counted(count, 'task')} are still to be read, which can change costs and their dates."
        yield Note(text, UNKNOWN)
    if count := row["reread_task_count"]:
        text = f"An earlier release read the events of {counted(count, 'task')} without tool calls and grounding."
        yield Note(text, UNKNOWN if is_of_tools else 0)
    if row["unread_task_count"] or row["reread_task_count"]:
        yield Note("Later exports read the rest.", 0, _forecast(row))
    if count := row["refused_task_count"]:
        yield Note(f"The account may not read the events of {counted(count, 'task')}, whose cost stays estimated.")
    if count := row["lost_task_count"]:
        yield Note(
            f"The events of {counted(count, 'task')} are gone since an earlier release read them. Their model calls "
            "are kept, but their tool calls, grounding and media are unknown."
        )


def _metered(row: Row) -> str:
    """Rounded down, so that 100% means all."""
    if row["metered_share"] is None:
        return ""
    return f"Of all tokens in the lake, {math.floor(row['metered_share'] * 1000 + 1e-9) / 10:g}% are metered."


def _forecast(row: Row) -> str:
    seconds, limit, exports = row["seconds_left"], row["request_limit"], row["exports_left"]
    words = f"With `tasklake export --events`, the rest takes {about_how_long(seconds)}"
    if limit is None:
        return f"{words}."
    if exports is None:
        return f"{words}, but `--event-requests {limit}` leaves no requests for it."
    return f"{words}, in {exports:,} or more exports at `--event-requests {limit}`."
