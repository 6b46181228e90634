"""Which subjects speak for which report, and gathering their facts."""

import calendar
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import chain

from tasklake.api.names import ANY
from tasklake.dates import parse_zone
from tasklake.errors import UsageError
from tasklake.graph.runner import Row, records_of
from tasklake.reports.catalog import Report
from tasklake.reports.notes import closing
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, Note, in_order, notes_on, share_of
from tasklake.reports.notes.templates import UNKNOWN
from tasklake.reports.reader import Reader
from tasklake.terms.stated import Terms, differing, misspellings, named_terms, setting_of
from tasklake.terms.words import in_words
from tasklake.text import dollars, minute, span

Notes = Iterator[Note]
_BY_TIME = ("chosen_sums", "compared_entries", "open_entries")
# A report that reads one of these goes by labels, whatever its options.
_LABELLED = {"budget_list", "line_labels", "task_facts_report", "cost_entries"}
_FROM_EVENTS = {"spend_entries", "task_costs", "task_facts_report", "tool_calls"}
_WITH_TOTAL = ("cost", "cost-entries", "spend-over-time", "spend-per-subtask", "task-facts", "goals", "jobs")
# What the dates choose, where that is not the spend itself.
_CHOSEN = {
    "spend-per-subtask": "trees created",
    "task-facts": "tasks created",
    "goals": "the goals of tasks created",
    "jobs": "runs begun",
}
_EXTRA_TOKENS = {
    "auxiliary_tokens": "tokens of auxiliary models, such as for transcription",
    "compaction_tokens": "tokens of compaction",
    "extra_billable_tokens": "tokens that the API calls billable on top of the model calls",
}
# By whether --since and --until are given.
_DEFAULT_DATES = {
    (False, False): " With no dates, it takes the 7 days up to the last export.",
    (False, True): " With no start, it takes 7 days.",
    (True, False): " With no end, it runs up to the last export.",
}


@dataclass(frozen=True)
class About:
    reader: Reader
    report: Report
    # Where this is false, a subject skips the queries that can't lead to a total or a warning.
    is_explaining: bool = True

    @property
    def is_by_time(self) -> bool:
        """Whether the dates choose spend by when it fell, and not by when its task was created."""
        covers = self.report.declared.covers
        return bool(self.reader.options.own.get("within_dates") or (covers and covers.entries in _BY_TIME))

    @cached_property
    def freshness(self) -> Row:
        return self.reader.row("lake_freshness")

    @cached_property
    def prices(self) -> Row:
        """It takes a pass over all the spend that the report covers."""
        assert self.report.declared.covers
        return self.reader.row("price_facts", entries=self.reader.runner.define(self.report.declared.covers.entries))

    @cached_property
    def total(self) -> Row:
        """The sums of that spend. The rows of `cost` already hold them."""
        return self.reader.row("total_cost") if self.report.name == "cost" else self.prices

    @property
    def dates(self) -> str:
        """With their zone, and with the last export where that comes before their end."""
        options, last = self.reader.options, self.freshness["watched_until"]
        since, until = (moment and moment.astimezone(options.zone) for moment in (options.since, options.until))
        ends = [
            f"{word} {minute(at).removesuffix(' 00:00')}" for word, at in (("from", since), ("before", until)) if at
        ]
        words = [span(since, until)] if since and until else ends
        if last and (until is None or until > last + timedelta(seconds=1)):
            words.append(f"up to the last export at {minute(last)}")
        return f"{', '.join(words) or 'so far'} ({options.zone.key})"


def notes_of(reader: Reader, report: Report, is_explaining: bool = True) -> list[Note]:
    """Unless it is explaining, some of the notes that are neither totals nor warnings are left out."""
    about = About(reader, report, is_explaining)
    notes = [*on_own_settings(reader), *(note for subject in subjects_of(report) for note in subject(about))]
    if not any(note.kind == "total" for note in notes):
        notes += notes_on("dates", dates=about.dates)
    return in_order([*notes, *on_what_if(reader), *notes_on("lake", is_demo=reader.manifest.is_demo)])


def subjects_of(report: Report) -> list[Callable[[About], Iterable[Note]]]:
    """Most go by what the report reads, so that they also speak for a user's report that reads the same."""
    reach, covers = report.reach, report.declared.covers
    applies: dict[Callable[[About], Iterable[Note]], object] = {
        on_stalest_source: True,
        _on_lake: True,
        on_total: report.name in _WITH_TOTAL,
        _on_savings: report.name == "savings",
        _on_other_model: report.name == "cost",
        _on_prices: covers,
        on_ledgers: covers,
        _on_backlog: covers,
        lambda about: on_events(about.reader): reach & _FROM_EVENTS,
        _on_tree_dates: "spend_per_subtask" in reach,
        lambda about: notes_on("fact_gaps", about.reader.row("fact_gaps")): "task_facts_report" in reach,
        _on_jobs: "jobs" in reach,
        _on_comparison: "cost_changes" in reach,
        _on_monthly_budgets: "monthly_budgets" in reach,
        lambda about: closing.on_bill(about.reader, about.total["cost_usd"]): "reconcile" in reach,
        lambda about: closing.billed_invoice(about.reader)[1]: "reconcile" in reach,
        lambda about: notes_on("tool_doubts", about.reader.row("tool_doubts")): "tools" in reach,
        lambda about: closing.on_differences(about.reader, about.is_explaining): "cost" in reach,
        lambda about: closing.on_statements(about.reader, report.model.name): "statement_lines" in reach,
    }
    return [subject for subject, is_wanted in applies.items() if is_wanted]


def on_terms(reader: Reader) -> list[Note]:
    return [*on_what_if(reader), *on_own_settings(reader)]


def on_what_if(reader: Reader) -> Notes:
    changes = [f"{name} = {in_words(name, value)}" for name, value in reader.snapshot.what_if.items()]
    if (how := reader.options.own.get("allocate")) and reader.row("sharing")["is_what_if"]:
        changes.append(f"allocate = {how}")
    return notes_on("what_if", changes="; ".join(changes))


def on_own_settings(reader: Reader) -> Notes:
    try:
        recorded = reader.snapshot.recorded
        names = differing(recorded, named_terms(reader.options.reading.terms)) if recorded else []
    except UsageError as error:
        return notes_on("own_settings", fault=error, names=[])
    return notes_on("own_settings", fault=None, names=[*map(setting_of, names)])


def on_label_rules(reader: Reader) -> Notes:
    if not (terms := reader.snapshot.terms)["label_rules"]:
        return
    rules, used = (
        reader.records("label_rules"),
        reader.runner.defined_relation("ruled_labels").unique("position").fetchall(),
    )
    # The tasks that spell a key otherwise may have come after the rule.
    misspelling = " ".join(misspellings(terms, ["label_rules"], label_keys(reader)))
    unused = [str(rule["position"]) for rule in rules if (rule["position"],) not in used]
    yield from notes_on("label_rules", unused=unused, misspelling=misspelling, keys=[rule["key"] for rule in rules])


def label_keys(reader: Reader) -> list[str]:
    return [row["key"] for row in reader.records("label_keys")]


def on_events(reader: Reader) -> Notes:
    row = event_progress(reader)
    limit, exports = row["request_limit"], row["exports_left"]
    at_limit = f", in {exports or 0:,} or more exports at event_requests = {limit}"
    words = at_limit if exports else f", but event_requests = {limit} leaves no requests for it"
    return notes_on("event_progress", row, limit_words="" if limit is None else words)


def event_progress(reader: Reader) -> Row:
    return records_of(reader.runner.defined_relation("event_progress"))[0]


def about_estimates(reader: Reader, has_any: object) -> Row:
    """Where events are being read, asking for them would change nothing."""
    is_off = has_any and event_progress(reader)["unread_task_count"] is None
    return {"needs_events": is_off, "has_events": has_any and not is_off}


def search_gaps(reader: Reader) -> list[Row]:
    return reader.records("search_gaps") if reader.manifest.log_files("log_searches") else []


def sources_of(gap: Row) -> list[str]:
    return [f"projects/{gap['project']}/locations/{location}" for location in _few_locations(gap) or [ANY]]


def place_of(gap: Row) -> str:
    """The project, with its locations where there are only one or two."""
    if gap["project"] == ANY:
        return "the list of projects"
    return f"{gap['project']} (in {' and '.join(few)})" if (few := _few_locations(gap)) else str(gap["project"])


def _few_locations(gap: Row) -> list[str]:
    return gap["locations"] if len(gap["locations"]) <= 2 and ANY not in gap["locations"] else []


def on_stalest_source(about: About) -> Notes:
    row, until = about.freshness, about.reader.options.until
    stalest = row["stalest_until"]
    is_behind = stalest and row["watched_until"] - stalest > timedelta(days=1) and (until is None or until > stalest)
    return notes_on("stalest_source", row, is_behind=is_behind, lost_sources=[row["stalest_scope"]])


def _on_lake(about: About) -> Notes:
    """What the lake may lack, and filters that no task meets."""
    reader, options, last = about.reader, about.reader.options, about.freshness["watched_until"]
    is_by_label = options.labels or any(each.startswith("label:") for each in options.by)
    for row in reader.records("filter_misses") if is_by_label or options.agent else ():
        known = f"Tasks have {', '.join(row['examples'])}." if row["examples"] else "Check its spelling."
        yield from notes_on("filter_misses", row, hint=f"Did you mean {row['nearest']}?" if row["nearest"] else known)
    end = options.until and options.until.astimezone(options.zone)
    last_day = end if end and end.time() == time() and calendar.monthrange(end.year, end.month)[1] == end.day else None
    is_after = last and options.since and options.since > last
    yield from notes_on(
        "lake_freshness", about.freshness, is_after_export=is_after, last_day=last_day, day_share=end and 1 / end.day
    )
    gaps = [] if options.root else search_gaps(reader)
    facts: Row = {"lacks_projects": any(gap["project"] == ANY for gap in gaps)}
    for outcome in ("refused", "failed"):
        named = [gap for gap in gaps if gap["outcome"] == outcome and gap["project"] != ANY]
        facts |= {outcome: [*map(place_of, named)], f"{outcome}_sources": [*chain(*map(sources_of, named))]}
    yield from notes_on("search_gaps", facts)
    if is_by_label or about.report.reach & _LABELLED:
        yield from on_label_rules(reader)


def on_total(about: About) -> Notes:
    """Of all the spend that the report covers, however few of its rows are shown."""
    options, total, dates = about.reader.options, about.total, about.dates
    is_range = options.since and options.until
    chosen = None if options.own.get("within_dates") else _CHOSEN.get(about.report.name)
    if chosen and (options.since or options.until):
        dates = f"for {chosen} in {dates}" if is_range else f"for {chosen} {dates}"
    elif about.report.name == "goals":
        dates = f"for all goals {dates}"
    elif is_range:
        dates = f"for {dates}"
    is_unknown = total["tokens"] is None
    is_slight = 0 < share_of(total["unpriced_tokens"], total["tokens"]) < LEAST_WARNED_SHARE
    return notes_on(
        "total", total, dates=dates, is_unknown=is_unknown, is_slight=is_slight, is_whole=not (is_unknown or is_slight)
    )


def _on_prices(about: About) -> Notes:
    total, terms = about.total, about.reader.snapshot.terms
    if estimated := total["estimated_usd"]:
        share = min(share_of(estimated, total["cost_usd"]), 1)
        yield from notes_on(
            "estimates", about_estimates(about.reader, True), estimated_share=share, output_share=terms["output_share"]
        )
    if (share := min(share_of(total["unpriced_tokens"] or 0, total["tokens"]), 1)) >= LEAST_WARNED_SHARE:
        ends, nameless = list(dict.fromkeys(filter(None, total["unpriced_models"]))), total["has_no_model"]
        models = f"models such as {', '.join(ends)}" if ends[1:] else "".join(ends)
        yield from notes_on(
            "unpriced",
            share=share,
            models=models,
            only_models=not nameless,
            only_no_model=not ends,
            both=ends and nameless,
        )
    # The totals tell whether anything else may warn, which spares `cost` another pass over its spend.
    doubtful = max(abs(total[name] or 0) for name in ("assumed_model_tokens", "unpriced_extra_tokens"))
    may_warn = share_of(doubtful, total["tokens"]) >= LEAST_WARNED_SHARE or total["unpriced_grounding_count"]
    if about.is_explaining or may_warn or terms["prices"]:
        yield from _on_rates(about.reader, about.prices, terms)


def _on_rates(reader: Reader, row: Row, terms: Terms) -> Notes:
    file, priced = terms["prices"] and terms["prices"]["file"], row["priced"] or []
    for source in sorted({each["source"] for each in priced}):
        names = {
            each["model"] if each["model"].lower() == each["priced_as"] else f"{each['model']} as {each['priced_as']}"
            for each in priced
            if each["source"] == source
        }
        yield from notes_on("rate_sources", source=source, models=sorted(names))
    regions = {
        f"{each['model']} in {each['location']} (+{float(each['premium'] * 100):g}%)"
        for each in priced
        if each["premium"]
    }
    yield from notes_on(
        "price_facts",
        row,
        extras="; ".join(f"{row[name]:,} {words}" for name, words in _EXTRA_TOKENS.items() if row[name]),
        regions=sorted(regions),
        discount=terms["discount"] and in_words("discount", terms["discount"]),
        spares_price_file=terms["discount"] and file,
        unused_prices=file and [each["model"] for each in reader.records("unused_prices")],
        # A misspelt model gets a built-in rate or none, so only the spend that the file did not price can be meant.
        not_by_file=file and (row["tokens"] or 0) - sum(each["tokens"] for each in priced if file in each["source"]),
    )
    for dropped in reader.records("dropped_rates") if file else ():
        tokens, media = (
            sum(each[name] or 0 for each in priced if each["model"] == dropped["model"])
            for name in ("tokens", "media_tokens")
        )
        yield from notes_on(
            "dropped_rates",
            dropped,
            tokens=row["tokens"],
            tier_tokens=dropped["tier_start"] and tokens,
            media_tokens=dropped["drops_media_rate"] and media,
        )


def on_ledgers(about: About) -> Notes:
    assert about.report.declared.covers
    tasks = about.reader.runner.define(about.report.declared.covers.tasks)
    row = about.reader.row(
        "spend_coverage", tasks=tasks, is_by_time=about.is_by_time, compares_trees=about.is_explaining or None
    )
    return notes_on(
        "spend_coverage",
        row,
        unreported_share=UNKNOWN if row["may_have_spent"] else 0,
        all_tokens=about.total["tokens"],
    )


def _on_backlog(about: About) -> Notes:
    reader, options, declared = about.reader, about.reader.options, about.report.declared
    is_by_period = about.report.has_calendar or "period" in options.by
    if not ((options.since or options.until or is_by_period) and about.is_by_time):
        return
    # The statement of a closed month covers no spend, and can't change.
    if not (declared.covers and declared.covers.tasks == "open_spend") or reader.runner.count("open_spend"):
        row = reader.row("later_backlog", is_by_period=is_by_period)
        # A report that chooses dates by itself counts its own backlog.
        tokens = 0 if declared.has_default_dates else row["backlog_tokens"]
        yield from notes_on("later_backlog", row, backlog_tokens=tokens, all_tokens=about.total["tokens"])


def _on_tree_dates(about: About) -> Notes:
    options = about.reader.options
    if (options.since or options.until) and not options.own.get("within_dates"):
        (row,) = about.reader.records("missed_trees") or [{"root_id": None}]
        yield from notes_on("missed_trees", row, all_tokens=about.total["tokens"])


def _on_comparison(about: About) -> Notes:
    row, options = about.reader.row("comparison_facts"), about.reader.options
    first, last, start, end = (row[name] for name in ("watched_since", "watched_until", "started_at", "ended_at"))
    is_unfinished = options.until and _falls_within(last, start, end)
    passed = (last - start) / (end - start) if is_unfinished else 1
    return notes_on(
        "comparison_facts",
        row,
        dates=span(start, end),
        earlier_dates=span(row["previous_started_at"], start),
        zone=options.zone.key,
        default_dates=_DEFAULT_DATES.get((bool(options.since), bool(options.until)), ""),
        is_unfinished=is_unfinished,
        passed_percent=math.floor(100 * passed),
        share_to_come=1 - passed,
        unwatched=first
        and first > row["previous_started_at"]
        and ("Both periods" if first > start else "The period before"),
        whose=" of one source" if row["scope_count"] > 1 else "",
    )


def _on_jobs(about: About) -> Notes:
    row, options = about.reader.row("job_facts"), about.reader.options
    last = about.freshness["watched_until"]
    is_unfinished = row["previous_started_at"] and _falls_within(last, options.since, options.until)
    earlier = row["previous_started_at"] and span(row["previous_started_at"], row["started_at"])
    few = "model" in options.by and row["few_count"]
    return notes_on("job_facts", row, earlier_dates=earlier, is_unfinished=is_unfinished, few_count=few)


def _falls_within(last_export: datetime | None, start: datetime | None, end: datetime | None) -> bool:
    return bool(last_export and start and end and start <= last_export < end - timedelta(seconds=1))


def _on_savings(about: About) -> Notes:
    row = about.prices
    shares = (share_of(row[name] or 0, row["tokens"]) for name in ("tokens_without_calls", "tokens_without_details"))
    unread, toolless = (UNKNOWN if share >= 1 else share if share >= LEAST_WARNED_SHARE else 0 for share in shares)
    facts = {"is_known": row["tokens"] is not None, "is_unknown": row["tokens"] is None, "dates": about.dates}
    lacks_premium = not about.reader.snapshot.terms["regional_premium"]
    return notes_on("savings", row | facts, unread=unread, toolless=toolless, lacks_premium=lacks_premium)


def _on_other_model(about: About) -> Notes:
    if "as_model" in about.reader.options.own and about.total["tokens"] is not None:
        row = about.reader.row("what_if_total")
        model = row["model"] if row["model"].lower() == row["priced_as"] else f"{row['model']} (as {row['priced_as']})"
        start = f" Its rates begin on {row['rated_from']:%Y-%m-%d}." if row["rated_from"].year > 1 else ""
        yield from notes_on("what_if_total", row, model=model, start=start, cost_usd=about.total["cost_usd"])


def _on_monthly_budgets(about: About) -> Notes:
    reader, zone = about.reader, parse_zone(about.reader.snapshot.zone)
    rows = shown_budgets(reader)
    months = " to ".join(dict.fromkeys(f"{row['month']:%Y-%m}" for row in rows[:1] + rows[-1:]))
    as_of = rows and rows[0]["as_of"].astimezone(zone)
    yield from notes_on(
        "budget_months", has_none=not reader.runner.count("budget_list"), months=months, zone=zone.key, as_of=as_of
    )
    yield from on_budgets(reader)


def on_budgets(reader: Reader) -> Notes:
    rows = shown_budgets(reader)
    estimated = [row["name"] for row in rows if row["estimated_usd"] and row["estimated_usd"] == row["spent_usd"]]
    yield from notes_on(
        "budgets",
        about_estimates(reader, estimated),
        estimated=estimated,
        lost_sources=[source for row in rows for source in row["unread_sources"] or ()],
        sees_no_task=any(row["is_unseen"] for row in rows),
        waiting=[row["name"] for row in rows if row["unread_share"] > LEAST_WARNED_SHARE],
        is_filtered=rows and reader.options.is_filtered,
    )
    for row in rows:
        later = dollars(row["later_usd"]) if row["later_usd"] else row["has_later_unpriced"] and "unpriced spend"
        is_idle = row["cost_basis"] is None and row["is_whole"] and not (later or row["lacks_project"])
        yield from notes_on(
            "budget_progress",
            row,
            is_running=row["days_left"] > 0,
            later=later,
            later_usd=row["later_usd"] or None,
            is_idle=is_idle,
        )


def shown_budgets(reader: Reader) -> list[Row]:
    progress = reader.runner.defined_relation("budget_progress")
    return records_of(progress.filter("is_shown and starts_at <= as_of").order("month, position"))
