"""Writing the dashboard's one file, with what finance has charged for its closed months."""

import logging
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path

from tasklake.dates import month_after
from tasklake.finance.statements import LostMonthError, prepare_charges
from tasklake.graph.runner import Row
from tasklake.render.dashboard.content import Content
from tasklake.render.dashboard.page import html_of
from tasklake.render.target import written
from tasklake.reports.notes.note import UNKNOWN, Note
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_reader
from tasklake.storage.base import Storage

log = logging.getLogger(__name__)


def write_dashboard(storage: Storage, options: Options, output: Path) -> None:
    with open_reader(storage, options) as reader, written(output, storage) as path:
        content = Content(reader)
        if content.is_empty:
            log.info("No task matches, so the page only says what to try next.")
        try:
            charges = _charges(reader, [month["first_day"] for month in content.span["months"] if month["closed_at"]])
        except LostMonthError as error:
            charges = []
            content.notes.append(Note("The record of a closed month is lost, so its charge is unknown.", UNKNOWN))
            log.warning("%s", error)
        # The script is large, so it is read only once DuckDB has given its memory back.
        reader.database.connection.close()
        path.write_text(html_of(content, charges), encoding="utf-8")


def _charges(reader: Reader, months: list[date]) -> list[Row]:
    """Of these closed months, by month and currency. It turns the reader to other dates, and so comes last."""
    if not months:
        return []
    options, following = reader.options, month_after(months[-1])
    since, until = (datetime.combine(day, time(), options.zone) for day in (months[0], following))
    reader.options = replace(options, since=since, until=until, by=(), month=None if months[1:] else months[0])
    reader.runner.bind(trees=None, by=[], is_cut_at_dates=False)
    prepare_charges(reader)
    return reader.records("dashboard_charges")
