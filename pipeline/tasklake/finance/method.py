"""What a workbook says of how its figures came about."""

import json
from collections.abc import Collection, Sequence
from datetime import date

from tasklake.finance.sheets import COUNT, RATE, SHARE, TEXT, Column
from tasklake.graph.runner import Row
from tasklake.reports.notes.subjects import on_what_if
from tasklake.reports.reader import Reader
from tasklake.terms.words import pricing_in_words
from tasklake.text import counted, dollars, some_of

CAUSES = {
    "usage": "Usage found or redated later",
    "rate": "Rate changed",
    "model": "Model or its location changed",
    "label": "Label changed",
    "parent": "Task moved under another",
    "agent": "Agent changed",
    "status": "Status changed",
}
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
    (
        "Charge",
        "What each group pays: its part of the month, and corrections to its parts of earlier ones. A month with an "
        "invoice is scaled to that, so a correction to it only moves money between groups, in the invoice's currency.",
    ),
    ("Usage", "The tokens that the tasks spent in the month, in US dollars at the rate of their time."),
    ("Adjustments", "Changes to months that were already closed. All statements together add up to the whole cost."),
    ("Unknown", "The cost of tokens that have no rate is unknown. Totals and changes leave it out."),
    ("Rounding", "Amounts are rounded up or down to cents so that each column adds up to its total."),
]


def standing(reader: Reader, sources: Row, projects: Collection[str]) -> list[str]:
    """The lines below a statement's title."""
    options = reader.options
    state = (
        f"Closed on {sources['closed_at']:%Y-%m-%d}." if sources["closed_at"] else "Not closed: it can still change."
    )
    noun = "projects" if len(projects) > 1 else "project"
    where = f", for the {noun} {some_of(sorted(projects))}" if projects else ""
    lines = [f"{state} The month is in {options.zone.key}{where}.", *filter(None, [_unread_events(sources)])]
    lines += [note.text for note in on_what_if(reader)]
    filters = [f"{word} {name}" for word, name in (("below", options.root), ("agent", options.agent)) if name]
    if filters or options.labels:
        lines.append(f"Only some tasks: {', '.join([*filters, *options.labels])}.")
    for total in reader.records("statement_totals"):
        if (total["estimated_usd"] or 0) > 0:
            lines.append(f"{dollars(total['estimated_usd'])} of the total is estimated, without cached input.")
        if total["unpriced_tokens"] > 0:
            lines.append(f"{total['unpriced_tokens']:,} tokens have no price. Their cost is unknown, and is left out.")
    return [*lines, "These tasks are simulated."] if reader.manifest.is_demo else lines


def method(reader: Reader, sources: Row, projects: Collection[str], notes: Sequence[str]) -> list[tuple[str, str]]:
    entries = list(GENERAL)
    if how := ALLOCATIONS.get(reader.row("sharing")["allocate"]):
        entries.append(("Allocation", f"Cost that has no payer is spread over the payers {how}, month by month."))
    closed = sources["closed_at"] and (
        f"Closed at {sources['closed_at']:%Y-%m-%d %H:%M %Z} by tasklake {sources['version']}, "
        f"as run {sources['run_number']}."
    )
    exported = sources["exported_at"] and (
        f"Up to run {sources['export_run_number']}, which reached {sources['exported_at']:%Y-%m-%d %H:%M %Z}."
    )
    entries += [("Close", closed or "The month is not closed."), ("Export", exported or "None has succeeded.")]
    entries.append(("Projects", ", ".join(sorted(projects)) or "None has spend in this month."))
    settings = sources["pricing"] or pricing_in_words(reader.snapshot.terms)
    entries.append(("Pricing", f"The sheet Rates has the rates. They were used with {settings}."))
    return entries + [("" if number else "Notes", fact) for number, fact in enumerate(notes)]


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


def _unread_events(close: Row) -> str | None:
    if not close["unread_task_count"]:
        return None
    tasks = counted(close["unread_task_count"], "task")
    if close["closed_at"]:
        return (
            f"The events of {tasks} were still unread at the close. They can change this month's cost, by adjustments."
        )
    return f"The events of {tasks} are still unread, and can change this month's cost."
