"""[[budgets]] and [alerts], checked."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from tasklake.errors import UsageError
from tasklake.settings import Settings, parse_duration
from tasklake.terms.setting_tables import Table, agent_in, checked_keys, known, label_in, project_in, text_in

RULES = (
    "budget",
    "budget_forecast",
    "runaway",
    "spike",
    "task_budget",
    "waiting",
    "unpriced",
    "stale",
    "export_failed",
)
DEFAULTS: Table = {
    "thresholds": [50, 90, 100],
    "runaway_usd": 50,
    "spike_usd": 20,
    "spike_factor": 3,
    "max_wait": "24h",
    "off": [],
}
ALERT_KEYS = (*DEFAULTS, "max_age")
BUDGET_KEYS = ("name", "monthly_usd", "label", "agent", "project", "thresholds")
MOST_BUDGETS = 1000
# In quotes, 1.000 and 1,5 could each mean two things.
_QUOTED_NUMBER = re.compile(r"(\d{1,12}|[1-9]\d{0,2}(,\d{3}){1,3})(\.\d{1,2})?", re.ASCII)


def limits_of(table: Table) -> Table:
    """The limits that a table like [alerts] names."""
    readers: dict[str, Callable[[Any], Any]] = {
        "thresholds": lambda value: _thresholds(value, "[alerts]"),
        "runaway_usd": lambda value: _number(value, "runaway_usd in [alerts]", "$", "50"),
        "spike_usd": lambda value: _number(value, "spike_usd in [alerts]", "$", "20"),
        "spike_factor": lambda value: _number(value, "spike_factor in [alerts]", "x", "3", above=1),
        "max_wait": lambda value: parse_duration(str(value), "max_wait in [alerts]"),
        "off": lambda value: sorted(
            {known(str(it).lower(), RULES, "`off` in [alerts]", "rule") for it in _listed(value)}
        ),
    }
    given = checked_keys(table, ALERT_KEYS, "[alerts]")
    return {name: readers[name](value) for name, value in given.items() if name in readers}


def max_age_of(settings: Settings) -> float | None:
    """In seconds. It is no term, as it says how often one's own exports run."""
    max_age = settings.max_age or (settings.alerts or {}).get("max_age")
    return None if max_age is None else parse_duration(str(max_age), "max_age")


def budgets_of(settings: Settings) -> dict[str, Table]:
    """By name. `thresholds` is None where those of [alerts] apply."""
    if len(settings.budgets) > MOST_BUDGETS:
        raise UsageError(f"The settings pass the limit of {MOST_BUDGETS:,} budgets. Remove some.")
    budgets: dict[str, Table] = {}
    for position, table in enumerate(settings.budgets, 1):
        name, budget = _budget(table, position)
        if budgets.setdefault(name, budget) is not budget:
            raise UsageError(f"Two [[budgets]] have the name {name!r}. Rename one.")
    return budgets


def _budget(given: Table, position: int) -> tuple[str, Table]:
    table = checked_keys(given, BUDGET_KEYS, source := f"[[budgets]] number {position}")
    for key in {"name", "monthly_usd"} - table.keys():
        raise UsageError(f"{source} has no {key}. Every budget needs a name and monthly_usd.")
    name = text_in(table, "name", source)
    label = label_in(table, "label", source := f"the budget {name!r}")
    return str(name), {
        "monthly_usd": _number(table["monthly_usd"], f"monthly_usd of {source}", "$", "500"),
        "label": label and "=".join(label),
        "agent": agent_in(table, source),
        "project": project_in(table, source),
        "thresholds": _thresholds(table["thresholds"], source) if "thresholds" in table else None,
    }


def _thresholds(given: Any, source: str) -> list[Decimal]:
    """0.5 is refused, as it may mean either 50% or 0.5%."""
    setting, example = f"A threshold of {source}", "[50, 90, 100], which are percentages"
    return sorted({_number(each, setting, "%", example, above=1) for each in _listed(given)})


def _listed(value: Any) -> list[Any]:
    if isinstance(value, str):
        return list(value.replace(",", " ").split())
    return list(value) if isinstance(value, list | tuple) else [value]


def _number(value: Any, setting: str, sign: str, example: str, above: int = 0) -> Decimal:
    text = str(value).strip().removeprefix(sign).removesuffix(sign).strip()
    if type(value) in (int, float) or (isinstance(value, str) and _QUOTED_NUMBER.fullmatch(text)):
        number = Decimal(text.replace(",", ""))
        if number.is_finite() and above < number < 10**12 and round(number, 6) > above:
            return round(number, 6)
    raise UsageError(f"{setting} is {value!r}. Give a number above {above} and below a trillion, such as {example}.")
