"""The dashboard's content as HTML."""

from importlib.resources import files

import jinja2
from markupsafe import Markup

from tasklake.dates import month_in_words
from tasklake.graph.runner import Row
from tasklake.pricing.currencies import money
from tasklake.render import cells
from tasklake.render.dashboard import words
from tasklake.render.dashboard.content import Content
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, in_order, percent_of
from tasklake.reports.notes.savings import WHAT_TO_CHANGE
from tasklake.text import counted, dollars

FILTERS = (
    counted, dollars, in_order, money, percent_of,
    cells.duration, cells.legend_of, cells.marked_cost, cells.own_tokens, cells.percent, cells.signed_dollars,
    words.age, words.change, words.day, words.minute, words.short, words.span, words.spoken,
)  # fmt: skip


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
