"""The terms, and how two sets of them differ, in words."""

from decimal import Decimal
from itertools import groupby
from typing import Any

from tasklake.terms.stated import ALERTS, BUDGETS, BUILT_IN, Terms, differing
from tasklake.text import counted, dollars, some_of


def in_words(name: str, value: Any) -> str:
    if value is None or value == []:
        return "none"
    if name.startswith(BUDGETS):
        return _budget(value)
    if name.startswith(ALERTS):
        return _limit(name.removeprefix(ALERTS), value)
    if name in (BUILT_IN, "prices"):
        models = counted(len({rate["model"] for rate in value["rates"]}), "model")
        return f"{value['file']}, with {models}" if name == "prices" else f"for {models}"
    if name == "label_rules":
        return "; ".join(map(_rule, value))
    if isinstance(value, list):
        return (", then " if name == "discount" else ", ").join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def changes_between(before: Terms, after: Terms) -> list[str]:
    """A line for each term that differs."""
    names = differing(before, dict.fromkeys(before) | after)
    return [f"{name}: {_change(name, before.get(name), after.get(name))}" for name in names]


def pricing_in_words(terms: Terms) -> str:
    """What sets the prices, for a reader who types no commands."""
    facts = [f"own rates from {terms['prices']['file']}"] if terms["prices"] else []
    facts += [f"{model} assumed where a task names no model" for model in terms["default_model"]]
    facts.append(f"a share of {terms['output_share']} of estimated tokens priced as output")
    facts += [f"a discount of {in_words('discount', terms['discount'])}"] if terms["discount"] else []
    return "; ".join(facts if terms["regional_premium"] else [*facts, "no regional premium"])


def _change(name: str, before: Any, after: Any) -> str:
    if name in (BUILT_IN, "prices") and before and after:
        old, new = (_by_model(each["rates"]) for each in (before, after))
        models = some_of(model for model in old | new if old.get(model) != new.get(model))
        return f"other rates for {models}" if models else "other ids of models"
    if name == "label_rules":  # There may be a thousand.
        gone, come = ([rule for rule in one if rule not in other] for one, other in ((before, after), (after, before)))
        parts = [f"{word} {some_of(map(_rule, rules))}" for word, rules in (("without", gone), ("with", come)) if rules]
        return "; ".join(parts) or "in another order"
    was, now = in_words(name, before), in_words(name, after)
    if now == "none":
        return f"no longer {was}"
    return now if was == "none" else f"{now}, in place of {was}"


def _by_model(rates: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    in_order = sorted(rates, key=lambda rate: rate["model"])
    return {model: list(same) for model, same in groupby(in_order, key=lambda rate: rate["model"])}


def _rule(rule: dict[str, Any]) -> str:
    tests = [f"{name} {rule[name]}" for name in ("agent", "project") if rule[name]]
    tests += [f"label {rule['if_key']}={rule['if_value']}"] if rule["if_key"] else []
    tests += [f"since {rule['since'].removesuffix('T00:00:00')}"] if rule["since"] else []
    return f"{rule['key']}={rule['value']} for {' and '.join(tests) or 'every task'}"


def _budget(budget: dict[str, Any]) -> str:
    facts = [f"{dollars(Decimal(budget['monthly_usd']))} a month"]
    facts += [f"for {name} {budget[name]}" for name in ("label", "agent", "project") if budget[name]]
    facts += [f"with the thresholds {_limit('', budget['thresholds'])}"] if budget["thresholds"] else []
    return " ".join(facts)


def _limit(name: str, value: Any) -> str:
    if name == "max_wait":
        return f"{value / 3600:g}h"
    if name == "off":
        return ", ".join(value)
    return ", ".join(f"{Decimal(each).normalize():f}" for each in (value if isinstance(value, list) else [value]))
