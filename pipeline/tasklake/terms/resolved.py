"""The terms as the SQL reads them: rates with their discounts, dates as instants, and projects by id and number."""

from datetime import datetime

import msgspec

from tasklake.api.names import ProjectIds
from tasklake.dates import parse_zone
from tasklake.graph.runner import Row
from tasklake.pricing.discounts import parse_discount, price_list
from tasklake.pricing.price_file import own_rates
from tasklake.pricing.rates import Rate, in_zone
from tasklake.terms.stated import BUILT_IN, Terms, budgets_in


def rates_of(terms: Terms) -> list[Rate]:
    zone, file = parse_zone(terms["tz"]), terms["prices"]
    own = own_rates(msgspec.convert(file["rates"], list[Rate]), file["file"], zone) if file else []
    built_in = msgspec.convert(terms[BUILT_IN]["rates"], list[Rate])
    discount = parse_discount(";".join(terms["discount"]))
    return price_list(built_in, own, discount, zone, has_premium=terms["regional_premium"])


def names_projects(terms: Terms) -> bool:
    return any(each["project"] for each in (*terms["label_rules"], *dict(budgets_in(terms)).values()))


def row_of(terms: Terms, ids: ProjectIds) -> Row:
    """The columns of the table `terms` that follow from them."""
    models = (each.rpartition("=") for each in terms["default_model"])
    limits = {name: terms[f"alerts.{name}"] for name in ("runaway_usd", "spike_usd", "spike_factor")}
    documents = {
        "stated": terms,
        "price_list": rates_of(terms),
        "model_aliases": terms[BUILT_IN]["aliases"],
        "default_models": [{"agent": agent or None, "model": model} for agent, _, model in models],
        "label_rules": _numbered([_dated(rule, terms["tz"]) for rule in terms["label_rules"]], ids),
        "budget_list": _numbered([_named(name, budget, terms) for name, budget in budgets_in(terms)], ids),
        "alert_limits": [limits | {"max_wait_seconds": terms["alerts.max_wait"], "rules_off": terms["alerts.off"]}],
    }
    plain = {name: terms[name] for name in ("tz", "charge_by", "allocate", "output_share")}
    return plain | {name: msgspec.json.encode(document).decode() for name, document in documents.items()}


def _dated(rule: Row, tz: str) -> Row:
    return rule | {"since": rule["since"] and in_zone(datetime.fromisoformat(rule["since"]), parse_zone(tz))}


def _named(name: str, budget: Row, terms: Terms) -> Row:
    thresholds = terms["alerts.thresholds"] if budget["thresholds"] is None else budget["thresholds"]
    return budget | {"name": name, "thresholds": thresholds}


def _numbered(rows: list[Row], ids: ProjectIds) -> list[Row]:
    """A budget or a rule may name its project by id or by number."""
    return [
        row
        | {"position": position}
        | ({"project": ids.id_of(name), "project_number": ids.number_of(name)} if (name := row["project"]) else {})
        for position, row in enumerate(rows, 1)
    ]
