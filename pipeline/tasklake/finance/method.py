"""What a workbook says of how its figures came about."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import date

from tasklake.finance.sheets import COUNT, RATE, SHARE, TEXT, Column
from tasklake.graph.runner import Row
from tasklake.reports.notes.closing import invoice_compared, usage_of
from tasklake.reports.notes.note import percent_of, share_of
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader
from tasklake.terms.words import pricing_in_words
from tasklake.text import counted, some_of

ALLOCATIONS = {"proportional": "in proportion to their own cost", "even": "in equal parts"}
RATE_UNITS = "US dollars per million tokens, or per 1,000 uses of grounding, before the premium and the discount."
RATE_COLUMNS = {
    "model": ("Model", TEXT),
    "location": ("Only in", TEXT),
    "effective_from": ("From", TEXT),
    "effective_until": ("Before", TEXT),
    "min_input_tokens": ("Prompts of at least", COUNT),
    "input": ("Input", RATE),
    "cached_input": ("Cached input", RATE),
    "output": ("Output", RATE),
    "audio_input": ("Audio input", RATE),
    "cached_audio_input": ("Cached audio", RATE),
    "media_output": ("Media output", RATE),
    "search_per_1k_prompts": ("Search prompts", RATE),
    "search_per_1k_queries": ("Search queries", RATE),
    "maps_per_1k_prompts": ("Maps prompts", RATE),
    "maps_per_1k_queries": ("Maps queries", RATE),
    "retrieval_per_1k_prompts": ("Retrieval prompts", RATE),
    "regional_premium": ("Regional premium", SHARE),
    "discount_share": ("Discount", SHARE),
    "source": ("Source", TEXT),
}
# The lists of prices close their open ends with dates beyond these.
FIRST_DATE, LAST_DATE = "1971", "9000"
GENERAL = [
    ("Charge", "The usage, the share and the corrections together. Two currencies are never added."),
    (
        "Usage",
        "The tokens that the tasks spent in the month, in US dollars at the rate of their time. In a month with an "
        "invoice, usage and share are scaled so that all charges add up to it.",
    ),
    (
        "Corrections",
        "Changes to months that were already closed. One to a month with an invoice only moves money between payers, "
        "in the invoice's currency.",
    ),
    ("Unknown", "The cost of tokens that have no rate is unknown. Totals and changes leave it out."),
    ("Rounding", "Amounts are rounded up or down to cents so that each column adds up to its total."),
]


def standing(options: Options, close: Row, projects: Sequence[str]) -> str:
    """The first line below a statement's title."""
    state = f"Closed on {close['closed_at']:%Y-%m-%d}." if close["closed_at"] else "Not closed: it can still change."
    noun = "projects" if len(projects) > 1 else "project"
    where = f", for the {noun} {some_of(projects)}" if projects else ""
    return f"{state} The month is in {options.zone.key}{where}."


def limits(options: Options, close: Row, models: list[Row], silent_count: int) -> Iterator[str]:
    """What the figures cover, and what they leave unknown. Some tasks' statement gives no count or sum of all."""
    filters = [f"{word} {name}" for word, name in (("below", options.root), ("agent", options.agent)) if name]
    if chosen := ", ".join([*filters, *options.labels]):
        yield f"Only some tasks: {chosen}."
    if close["invoice_currency"] and not chosen:
        yield invoice_compared(close)
    elif close["invoice_currency"] and (usage := usage_of(close)):
        rate = f"{close['invoice_amount'] / usage:,.4f} {close['invoice_currency']}"
        yield f"The invoice gives {rate} for each dollar of usage."
    if close["unread_task_count"]:
        events = f"The events of {'some tasks' if chosen else counted(close['unread_task_count'], 'task')}"
        if close["closed_at"]:
            yield f"{events} were still unread at the close. They can change this month's cost, by corrections."
        else:
            yield f"{events} are still unread, and can change this month's cost."
    if (estimated := sum(row["estimated_usd"] or 0 for row in models)) > 0:
        share = min(share_of(estimated, sum(row["cost_usd"] or 0 for row in models)), 1)
        yield f"{percent_of(share).capitalize()} of the usage is estimated, without cached input."
    if (unpriced := sum(row["unpriced_tokens"] for row in models)) > 0:
        yield f"{unpriced:,} tokens have no price. Their cost is unknown, and is left out."
    if silent_count:
        yield f"No ledger reports the spend of {counted(silent_count, 'task')}. It is unknown, and is left out."


def entries(reader: Reader, sources: Row, sharing: Row) -> list[tuple[str, str]]:
    found = list(GENERAL)
    if how := ALLOCATIONS.get(sharing["allocate"]):
        found.append(("Share", f"Cost that has no payer is spread over the payers {how}, month by month."))
    closed = sources["closed_at"] and (
        f"Closed at {sources['closed_at']:%Y-%m-%d %H:%M %Z} by tasklake {sources['version']}, "
        f"as run {sources['run_number']}."
    )
    exported = sources["exported_at"] and (
        f"Up to run {sources['export_run_number']}, which reached {sources['exported_at']:%Y-%m-%d %H:%M %Z}."
    )
    found += [("Close", closed or "The month is not closed."), ("Export", exported or "None has succeeded.")]
    settings = sources["pricing"] or pricing_in_words(reader.snapshot.terms)
    return [*found, ("Pricing", f"The sheet Rates has the rates. They were used with {settings}.")]


def rate_columns(sources: Row, month: date, models: Collection[str | None]) -> list[Column]:
    """Earlier rates are listed too, since they price adjustments. A column that says nothing is left out."""
    rates = [
        rate
        for rate in json.loads(sources["rates"])
        if rate["model"] in models and rate["effective_from"][:7] <= f"{month:%Y-%m}"
    ]
    columns = [
        Column(heading, format, [_rate_cell(name, rate.get(name)) for rate in rates])
        for name, (heading, format) in RATE_COLUMNS.items()
    ]
    return [column for column in columns if any(column.cells) or column.heading == "Model"]


def _rate_cell(name: str, value: object) -> object:
    return None if name.startswith("effective_") and not FIRST_DATE < str(value) < LAST_DATE else value
