"""The tables among the terms, checked: [[label_rules]], [[budgets]] and [alerts]."""

import difflib
import re
from collections.abc import Callable, Collection, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from tasklake.dates import parse_duration, parse_moment, parse_zone
from tasklake.errors import UsageError
from tasklake.toml_file import MOVE_IT, plain_keys

Table = dict[str, Any]
RULE_KEYS = ("agent", "project", "label", "set", "since")
MOST_RULES = 1000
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
BUDGET_KEYS = ("name", "monthly_usd", "label", "agent", "project", "thresholds")
MOST_BUDGETS = 1000
# In quotes, 1.000 and 1,5 could each mean two things.
_QUOTED_NUMBER = re.compile(r"(\d{1,12}|[1-9]\d{0,2}(,\d{3}){1,3})(\.\d{1,2})?", re.ASCII)


def checked_keys(table: Table, names: Collection[str], source: str) -> Table:
    return {known(key, names, source, "key"): value for key, value in plain_keys(table, source).items()}


def known(name: str, names: Collection[str], source: str, noun: str) -> str:
    if name in names:
        return name
    hint = "".join(f"Did you mean {near!r}? " for near in difflib.get_close_matches(name, names, n=1))
    hint += f"{MOVE_IT} " if noun == "key" else ""
    raise UsageError(f"{source} has an unknown {noun}, {name!r}. {hint}The {noun}s are {', '.join(names)}.")


def text_in(table: Table, key: str, source: str) -> str | None:
    if key in table and (type(table[key]) not in (str, int) or not str(table[key]).strip(" \t/")):
        raise UsageError(f"The {key} of {source} is empty or is not text. Give one {key}, in quotes.")
    return str(table[key]).strip() if key in table else None


def agent_in(table: Table, source: str) -> str | None:
    agent = text_in(table, "agent", source)
    return agent and agent.rstrip("/").rpartition("/")[2]


def project_in(table: Table, source: str) -> str | None:
    project = text_in(table, "project", source)
    return project and project.removeprefix("projects/").partition("/")[0]


def label_in(table: Table, key: str, source: str) -> tuple[str, str] | None:
    """The label's key, and its value, which may be empty."""
    if (text := text_in(table, key, source)) is None:
        return None
    name, has_value, value = (part.strip() for part in text.partition("="))
    if not name or not has_value or "=" in value:
        raise UsageError(f"The {key} of {source} is {text!r}. Give one label as KEY=VALUE, such as team=search.")
    return name, value


def label_rules_of(tables: Sequence[Table]) -> list[Table]:
    if len(tables) > MOST_RULES:
        raise UsageError(f"The settings pass the limit of {MOST_RULES:,} label rules. Remove some.")
    return [_rule(table, position) for position, table in enumerate(tables, 1)]


def _rule(given: Table, position: int) -> Table:
    table = checked_keys(given, RULE_KEYS, source := f"[[label_rules]] number {position}")
    if_key, if_value = label_in(table, "label", source) or (None, None)
    key, value = label_in(table, "set", source) or (None, None)
    if not value:
        raise UsageError(f'{source} sets no label. Add a line such as set = "team=support".')
    since = table.get("since")
    # A date such as 7d would move, and with it the labels of closed months.
    if since is not None and not (isinstance(since, date) or (isinstance(since, str) and since.strip()[:4].isdigit())):
        raise UsageError(f"The since of {source} is {since!r}. Give a fixed date, such as 2026-11-01.")
    return {
        "agent": agent_in(table, source),
        "project": project_in(table, source),
        "since": since and _start(since, f"the since of {source}"),
        "if_key": if_key,
        "if_value": if_value,
        "key": key,
        "value": value,
    }


def _start(since: str | date, setting: str) -> datetime:
    """With no zone if it names none, since the lake's then applies."""
    moment, elsewhere = (parse_moment(since, parse_zone(zone), setting) for zone in ("UTC", "Asia/Tokyo"))
    return moment if moment == elsewhere else moment.replace(tzinfo=None)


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
    given = checked_keys(table, DEFAULTS, "[alerts]")
    return {name: readers[name](value) for name, value in given.items()}


def budgets_of(tables: Sequence[Table]) -> dict[str, Table]:
    """By name. `thresholds` is None where those of [alerts] apply."""
    if len(tables) > MOST_BUDGETS:
        raise UsageError(f"The settings pass the limit of {MOST_BUDGETS:,} budgets. Remove some.")
    budgets: dict[str, Table] = {}
    for position, table in enumerate(tables, 1):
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
