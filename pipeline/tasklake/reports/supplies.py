"""The rows that Python gives to a reader's SQL, from the settings and the rates."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from typing import Any

from tasklake.graph.runner import Row, Runner
from tasklake.lake.projects import project_ids
from tasklake.pricing import prices, vertex
from tasklake.pricing.rates import Rate
from tasklake.reports.dates import parse_zone
from tasklake.reports.limits import budgets_of, limits_of
from tasklake.reports.options import Options


def supplied_rows(name: str, options: Options, runner: Runner) -> Sequence[Any] | None:
    """None for a relation that stays empty until some step supplies it."""
    match name:
        case "price_list":
            return rates_of(options, runner)
        case "model_aliases":
            return vertex.model_aliases()
        case "default_models":
            return [{"agent": agent, "model": model} for agent, model in options.default_models.items()]
        case "budget_list":
            return with_both_spellings(budgets_of(options.settings), runner)
        case "alert_limits":
            return [limits_of(options.settings)]
        case "label_rules":
            return with_both_spellings(options.label_rules, runner)
    return None


def with_both_spellings(rows: Sequence[Row], runner: Runner) -> Sequence[Row]:
    """A budget or a rule may name its project by id or by number."""
    if not any(row["project"] for row in rows):
        return rows
    ids = project_ids(runner)
    return [
        row | {"project": ids.id_of(project), "project_number": ids.number_of(project)}
        if (project := row["project"])
        else row
        for row in rows
    ]


def rates_of(options: Options, runner: Runner) -> list[Rate]:
    zone = zone_of_terms(options, runner)
    return prices.price_list(options.prices, options.discounts, zone, has_premium=options.regional_premium)


def zone_of_terms(options: Options, runner: Runner) -> tzinfo:
    """Where the dates of a price file and of a discount start: in the zone of the closed months, so that terms from the
    first of a month leave the month before alone. Until there is one, that is UTC, whatever a report's zone.
    """
    if not (options.prices or options.discounts.is_dated):
        return UTC
    closes = runner.records("standing_closes")
    return parse_zone(closes[0]["tz"]) if closes else options.zone if options.is_closing else UTC
