"""What a reader of a report must know before trusting its figures."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from tasklake.reports.catalog import Report
from tasklake.reports.reader import Reader
from tasklake.text import counted
from tasklake_sql import read_sql

MOST_MODELS_NAMED = 8


def notes_on(reader: Reader, report: Report) -> list[str]:
    notes = [*_on_filters(reader), *_on_freshness(reader)]
    if report.entries:
        reader.database.set(entries=reader.views.prepare(report.entries))
        notes += _on_prices(reader, reader.records(read_sql("lookups/pricing")))
        notes += _on_coverage(reader, report)
    return notes


def _on_filters(reader: Reader) -> Iterator[str]:
    options = reader.options
    keys = {label.partition("=")[0] for label in options.labels} | {by.partition(":")[2] for by in options.by}
    if options.agent or keys - {""}:
        for row in reader.records(read_sql("lookups/filter_misses"), {"label_keys": sorted(keys - {""})}):
            yield f"No task has {row['missing']}. Check its spelling and letter case."


def _on_freshness(reader: Reader) -> Iterator[str]:
    (row,) = reader.records(read_sql("lookups/freshness"))
    last, stalest, until = row["watched_until"], row["stalest_until"], reader.options.until
    if reader.manifest.is_demo:
        yield "These tasks are simulated."
    if last and (until is None or until > last):
        yield f"The lake knows nothing after its last export, at {_minute(last)}."
    if stalest and last - stalest > timedelta(days=1) and (until is None or until > stalest):
        yield f"One parent or filter was last exported at {_minute(stalest)}. See `tasklake status`."
    if row["project_count"] > 1 and reader.records(f"{read_sql('checks/one_spelling_of_each_project')} limit 1"):
        yield "Some tasks count twice, under both a project's id and its number. See `tasklake check`."
    if row["reject_count"]:
        yield f"{counted(row['reject_count'], 'record')} could not be read, and may be missing here. See `rejects`."


def _on_prices(reader: Reader, rows: list[dict[str, Any]]) -> Iterator[str]:
    unpriced = [row for row in rows if row["basis"] == "unpriced"]
    if tokens := _tokens_by_model([row for row in unpriced if row["model"] and not row["priced_as"]]):
        yield f"Unpriced, with no known rate: {tokens}. Add rates with --prices FILE."
    if tokens := _tokens_by_model([row for row in unpriced if row["priced_as"]]):
        yield f"Unpriced, being older than the model's first rate: {tokens}. Add an earlier rate with --prices FILE."
    if nameless := [row["tokens"] for row in unpriced if not row["model"]]:
        yield f"Unpriced, as their tasks name no model: {sum(nameless):,} tokens. Use --default-model [AGENT=]MODEL."
    if tokens := _tokens_by_model([row for row in rows if row["is_assumed"]]):
        yield f"Assumed by --default-model, for tasks that name no model: {tokens}."
    yield from _on_matches([row for row in rows if row["basis"] != "unpriced"])
    if reader.options.prices:
        # A misspelt model would otherwise get the built-in rate with no warning.
        unused = reader.records(read_sql("lookups/unused_prices"), {"source": Path(reader.options.prices).name})
        if names := ", ".join(row["model"] for row in unused[:MOST_MODELS_NAMED]):
            more = ", …" if len(unused) > MOST_MODELS_NAMED else ""
            yield f"In the price file, but matching no task's model: {names}{more}. Check the spelling."
    if estimated := [row["tokens"] for row in rows if row["basis"] == "estimated"]:
        share = f"{float(reader.options.output_share * 100):g}%"
        yield (
            f"Estimated, as no model call covers them: {sum(estimated):,} tokens, taken as {share} output and the "
            f"rest uncached input (--output-share {reader.options.output_share})."
        )


def _on_matches(priced: list[dict[str, Any]]) -> Iterator[str]:
    by_source = defaultdict(set)
    for row in priced:
        is_exact = row["model"].lower() == row["priced_as"]
        by_source[row["price_source"]].add(row["model"] if is_exact else f"{row['model']} as {row['priced_as']}")
    for source, models in sorted(by_source.items()):
        yield f"Rates from {source}: {_some(sorted(models))}."


def _on_coverage(reader: Reader, report: Report) -> Iterator[str]:
    (row,) = reader.records(read_sql("lookups/coverage"))
    if count := row["unreported_tasks"]:
        yield f"No ledger reports the own spend of {counted(count, 'task')}. It is unknown, not 0."
    if count := row["doubtful_tasks"]:
        yield f"The own spend of {counted(count, 'task')} may include other tasks' (includes_unreported)."
    if count := row["outdated_tasks"]:
        yield f"The spend of {counted(count, 'task')} may be too low, its ledger being deleted (outdated_ledger)."
    if count := row["differing_trees"]:
        yield f"The sum of {counted(count, 'tree')} differs from the server's total. `tasklake check` lists them."
    is_dated = report.has_calendar or "period" in reader.options.by or reader.options.since or reader.options.until
    if row["backlog_tokens"] and is_dated and report.entries == "chosen_entries":
        yield (
            f"Backlog: {row['backlog_tokens']:,} tokens are dated at the first export that saw them, and may be older. "
            "Only model calls, which export --events reads, have exact times."
        )


def _tokens_by_model(rows: list[dict[str, Any]]) -> str:
    totals: dict[str, int] = defaultdict(int)
    for row in rows:
        totals[row["model"]] += row["tokens"]
    return _some([f"{model} ({tokens:,} tokens)" for model, tokens in totals.items()])


def _some(names: list[str]) -> str:
    rest = len(names) - MOST_MODELS_NAMED
    return ", ".join(names[:MOST_MODELS_NAMED]) + (f" and {rest:,} more (see cost --by model)" if rest > 0 else "")


def _minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}"
