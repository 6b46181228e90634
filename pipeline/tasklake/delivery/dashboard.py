"""Writing the dashboard's one file, with the charges for its months."""

import logging
import re
from decimal import Decimal
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from tasklake.dates import month_in_words, month_name_in_words
from tasklake.finance.charges import Charge, charges_in, name_of, rows_of
from tasklake.finance.statements import LostMonthError, prepare_charges
from tasklake.graph.runner import Row
from tasklake.pricing.cells import money
from tasklake.render import cells
from tasklake.render.dashboard import words
from tasklake.render.dashboard.content import Content
from tasklake.render.destination import Place, written
from tasklake.reports.notes.closing import standing_closes
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, Note, in_order, percent_of
from tasklake.reports.notes.subjects import on_terms
from tasklake.reports.notes.templates import UNKNOWN, WHAT_TO_CHANGE
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.storage.base import Storage
from tasklake.text import counted, dollars, some_of

log = logging.getLogger(__name__)

MOST_CHARGES = 1000
FILTERS = (
    counted, dollars, in_order, money, percent_of, some_of,
    cells.duration, cells.own_tokens, cells.percent, cells.signed_dollars,
    words.age, words.change, words.day, words.minute, words.month_states, words.short, words.span, words.spoken,
)  # fmt: skip


class Page(NamedTuple):
    html: str
    is_empty: bool
    # Whether it has any spend or charge.
    has_data: bool
    # On its terms.
    notes: list[Note]

    @property
    def figures(self) -> str:
        """All but the time of the last export."""
        return re.sub(r'<p class="hint" id="as-of">.*?</p>', "", self.html, count=1)

    def save(self, output: Place, lake: Storage) -> None:
        with written(output, lake) as path:
            path.write_text(self.html, encoding="utf-8")


class Charges(NamedTuple):
    """Those of the page's one month by payer, or else those of each of its months."""

    rows: list[Charge]
    totals: list[Charge]
    # What later months have corrected in the page's one month.
    later: list[Charge]
    payer: str
    closes: dict[str, Row]

    @property
    def cents(self) -> dict[Decimal, Decimal]:
        """Payers are rounded together, so a payer's usage may be charged at another cent than the nearest."""
        plain = (row for row in self.rows if not self.closes.get(row.month, {}).get("invoice_currency"))
        return {row.usage_usd: row.own for row in plain if abs(row.usage_usd - row.own) < Decimal("0.01")}


def write_dashboard(storage: Storage, options: Options, output: Path) -> list[Note]:
    """Returns the notes on its terms."""
    page = read_page(storage, options)
    if page.is_empty:
        log.info("No task matches, so the page only says what to try next.")
    page.save(output, storage)
    return page.notes


@rereading
def read_page(storage: Storage, options: Options) -> Page:
    with open_reader(storage, options) as reader:
        charges, lost = Charges([], [], [], "", {}), []
        try:
            charges = _charges(reader) or charges
        except LostMonthError as error:
            lost.append(Note("The record of a closed month is lost, so its charge is unknown.", UNKNOWN))
            log.warning("%s", error)
        content, notes = Content(reader, charges.cents), on_terms(reader)
        content.notes += lost
    has_data = content.total["tokens"] is not None or bool(charges.rows)
    # The script is large, so it is read only once DuckDB has given its memory back.
    return Page(html_of(content, charges), content.is_empty, has_data, notes)


def _charges(reader: Reader) -> Charges | None:
    """An open month's charge is given only for one month or one team, and only where it can differ from the cost."""
    options, closes, sharing = reader.options, standing_closes(reader), reader.row("sharing")
    with_open = options.month or options.labels
    if not (closes or (with_open and sharing["is_shared"])):
        return None
    month = options.month and f"{options.month:%Y-%m}"
    # A closed month's later corrections lie beyond its dates.
    of_months = reader.with_options(until=None if month in closes else options.until, by=("payer",), month=None)
    parts = [
        part for part in rows_of(prepare_charges(of_months), "charge_parts") if with_open or part["month"] in closes
    ]
    own = [part for part in parts if not month or part["month"] == month]
    later = [part for part in parts if part["usage_month"] == month != part["month"]]
    totals = charges_in(own, [])
    rows = charges_in(own, ["payer"]) if month else sorted(totals, key=lambda each: each.month, reverse=True)
    return Charges(rows, totals, charges_in(later, ["payer"]), sharing["charge_by"], closes)


def with_legend(html: str) -> Markup:
    """A part of the page, and then what the marks on its figures mean."""
    marks = re.findall(r"~(?=-?\$)|(?<=\.\d\d)\+|(?<=\d)[*^](?=<)|(?<=>)\?(?=<)", html)
    legend = Markup('<p class="hint marks">{}</p>').format(cells.legend_of(marks)) if marks else ""
    return Markup(html) + legend


def html_of(content: Content, charges: Charges) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tasklake.render.dashboard", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        {each.__name__: each for each in FILTERS},
        month=month_in_words,
        month_name=month_name_in_words,
        marked_cost=content.marked_cost,
        name_of=lambda value: name_of(charges.payer, value),
        with_legend=with_legend,
        plain=lambda value: cells.readable("", value),
    )
    return environment.get_template("page.html").render(
        page=content,
        charges=charges,
        most_charges=MOST_CHARGES,
        least_share=LEAST_WARNED_SHARE,
        marks=cells.MARKS,
        what_to_change=WHAT_TO_CHANGE,
        plotly=Markup(files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")),
    )
