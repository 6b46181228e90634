"""What is known and unknown about each monthly budget."""

from collections.abc import Iterator

from tasklake.dates import parse_zone
from tasklake.graph.runner import Row, records_of
from tasklake.reports.notes.about import About
from tasklake.reports.notes.backlog import backlog, later_backlog
from tasklake.reports.notes.events import about_estimates
from tasklake.reports.notes.freshness import NO_TASK
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, UNKNOWN, Note, Total, share_of
from tasklake.reports.notes.sources import about_lost
from tasklake.reports.reader import Reader
from tasklake.text import counted, dollars, some_of


def on_monthly_budgets(about: About) -> Iterator[Note]:
    reader = about.reader
    if not reader.runner.count("budget_list"):
        advice = "Add [[budgets]] with a name and monthly_usd to tasklake.toml, and run `tasklake terms --apply`."
        yield Total("No budget is set.", advice=advice)
        return
    if rows := shown_budgets(reader):
        months = " to ".join(dict.fromkeys(f"{row['month']:%Y-%m}" for row in (rows[0], rows[-1])))
        zone = parse_zone(reader.terms.zone)
        yield Total(f"Budgets for {months} ({zone.key}), as of {rows[0]['as_of'].astimezone(zone):%Y-%m-%d %H:%M}.")
    yield from notes_on_budgets(reader)


def notes_on_budgets(reader: Reader) -> Iterator[Note]:
    rows, options = shown_budgets(reader), reader.options
    if sources := [source for row in rows for source in row["unread_sources"] or ()]:
        text = f"A budget may have more spend in {some_of(sources)}, whose export is failing."
        yield Note(text, UNKNOWN, about_lost(sources))
    if any(row["is_unseen"] for row in rows):
        yield Note(NO_TASK, UNKNOWN, "See `tasklake export --dry-run`.")
    if waiting := [row for row in rows if row["unread_share"] > LEAST_WARNED_SHARE]:
        names = some_of(f'"{row["name"]}"' for row in waiting)
        yield Note(
            f"The spend of {names} can still rise, as events wait to be read.", UNKNOWN, "See `tasklake status`."
        )
    if estimated := [row for row in rows if row["estimated_usd"] and row["estimated_usd"] == row["spent_usd"]]:
        names = some_of(f'"{row["name"]}"' for row in estimated)
        yield Note(f"The spend of {names} is all estimated, and leaves out cached input.", 1, about_estimates(reader))
    for row in rows:
        yield from _on_budget(row)
    if options.is_filtered:
        yield Note("Filters choose the budgets that those tasks count toward, and change no figure.")


def shown_budgets(reader: Reader) -> list[Row]:
    progress = reader.runner.defined_relation("budget_progress")
    return records_of(progress.filter("is_shown and starts_at <= as_of").order("month, position"))


def _on_budget(row: Row) -> Iterator[Note]:
    name, month, spent = f'"{row["name"]}"', f"{row['month']:%Y-%m}", row["spent_usd"]
    if row["days_left"] > 0:
        yield Note(f"The forecast for {name} is {row['forecast_method']}.")
    if tokens := row["unpriced_tokens"]:
        yield Note(f"The budget {name} leaves out {tokens:,} unpriced tokens in {month}.")
    if count := row["unreported_tasks"]:
        yield Note(f"The budget {name} leaves out {counted(count, 'task')} of unknown spend in {month}.")
    if amount := row["backlog_usd"]:
        yield backlog(f"{dollars(amount)} of {name} in {month}", share_of(amount, spent))
    if row["later_usd"] or row["has_later_unpriced"]:
        amount = dollars(row["later_usd"]) if row["later_usd"] else "unpriced spend"
        yield later_backlog(f"{amount} of {name} after {month}", share_of(row["later_usd"] or None, spent))
    elif row["lacks_project"]:
        text = f"The budget {name} is for the project {row['project']}, which the lake has under no such name."
        yield Note(text, UNKNOWN, "Check its spelling, `parents` and `exclude`.")
    elif row["cost_basis"] is None and row["is_whole"]:
        text = f"The budget {name} covers no spend in {month}."
        yield Note(text, UNKNOWN, "If it should, check its label, agent and project.")
