"""Which subjects speak for which report."""

from collections.abc import Iterator

from tasklake.reports.catalog import Report
from tasklake.reports.notes import (
    backlog,
    bill,
    budgets,
    changes,
    closing,
    events,
    facts,
    freshness,
    labels,
    ledgers,
    prices,
    savings,
    sources,
    tools,
    totals,
    trees,
)
from tasklake.reports.notes.about import Subject

# Each speaks for any report that reads the relation.
OF_RELATIONS: dict[str, Subject] = {
    "spend_per_subtask": trees.on_tree_dates,
    "task_facts": facts.on_facts,
    "cost_changes": changes.on_comparison,
    "monthly_budgets": budgets.on_monthly_budgets,
    "reconcile": bill.on_bill,
    "tools": tools.on_tool_calls,
    "cost": closing.on_differences,
    "statement_lines": closing.on_statements,
}


def subjects_of(report: Report) -> Iterator[Subject]:
    """A report's own subjects go by what it reads, so that they also speak for a user's report that reads it."""
    reach = report.reach
    yield from (
        freshness.on_filters,
        freshness.on_stalest_source,
        freshness.on_exports,
        sources.on_searches,
        labels.on_label_rules,
        totals.on_last_day,
    )
    if report.name in ("cost", "cost-entries", "spend-over-time", "spend-per-subtask", "task-facts", "goals"):
        yield totals.on_total
    if report.name == "savings":
        yield savings.on_savings
    if report.name == "cost":
        yield savings.on_other_model
    if report.declared.covers:
        yield from (prices.on_prices, ledgers.on_ledgers, backlog.on_backlog)
    if reach & {"spend_entries", "task_costs", "task_facts", "tool_calls"}:
        yield events.on_events
    yield from (subject for relation, subject in OF_RELATIONS.items() if relation in reach)
