"""Writing the dashboard's one file, with what finance has charged for its closed months."""

import logging
from datetime import date, datetime, time
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from tasklake.dates import month_after, month_in_words
from tasklake.finance.statements import LostMonthError, prepare_charges
from tasklake.graph.runner import Row
from tasklake.pricing.cells import money
from tasklake.render import cells
from tasklake.render.dashboard import words
from tasklake.render.dashboard.content import Content
from tasklake.render.destination import written
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, Note, in_order, percent_of
from tasklake.reports.notes.subjects import on_terms
from tasklake.reports.notes.templates import UNKNOWN, WHAT_TO_CHANGE
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.storage.base import Storage
from tasklake.text import counted, dollars

log = logging.getLogger(__name__)

FILTERS = (
    counted, dollars, in_order, money, percent_of,
    cells.duration, cells.legend_of, cells.marked_cost, cells.own_tokens, cells.percent, cells.signed_dollars,
    words.age, words.change, words.day, words.minute, words.short, words.span, words.spoken,
)  # fmt: skip


@rereading
def write_dashboard(storage: Storage, options: Options, output: Path) -> list[Note]:
    """Returns the notes on its terms."""
    with open_reader(storage, options) as reader, written(output, storage) as path:
        content, notes = Content(reader), on_terms(reader)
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
    return notes


def _charges(reader: Reader, months: list[date]) -> list[Row]:
    """Of these closed months, by month and currency."""
    if not months:
        return []
    since, until = (datetime.combine(day, time(), reader.options.zone) for day in (months[0], month_after(months[-1])))
    of_months = reader.with_options(since=since, until=until, by=(), month=None if months[1:] else months[0])
    return prepare_charges(of_months).records("dashboard_charges")


def html_of(content: Content, charges: list[Row]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tasklake.render.dashboard", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        {each.__name__: each for each in FILTERS}, month=month_in_words, plain=lambda value: cells.readable("", value)
    )
    return environment.get_template("page.html").render(
        page=content,
        charges=charges,
        least_share=LEAST_WARNED_SHARE,
        marks=cells.MARKS,
        what_to_change=WHAT_TO_CHANGE,
        plotly=Markup(files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")),
    )
