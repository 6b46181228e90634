"""The terms by name, in the form in which the lake keeps them: as JSON, and the same however they were typed."""

import hashlib
import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tasklake.dates import parse_zone
from tasklake.errors import UsageError
from tasklake.pricing import vertex
from tasklake.pricing.discounts import parse_discount
from tasklake.pricing.price_file import read_price_file
from tasklake.terms.tables import BUDGET_KEYS, DEFAULTS, RULE_KEYS, budgets_of, checked_keys, label_rules_of, limits_of

# Each limit of [alerts] and each budget is a term of its own, such as alerts.max_wait or budgets.search.
Terms = dict[str, Any]
BUILT_IN, BUDGETS, ALERTS = "built-in rates", "budgets.", "alerts."
ALLOCATIONS = ("none", "proportional", "even")


class TermSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The terms as they were typed. One that is None or empty is not named, which leaves it to the lake."""

    tz: str | None = None
    prices: str | None = None
    default_model: tuple[str, ...] = ()
    output_share: float | None = None
    discount: str | None = None
    regional_premium: bool | None = None
    charge_by: str | None = None
    allocate: str | None = None
    label_rules: tuple[dict[str, Any], ...] = ()
    budgets: tuple[dict[str, Any], ...] = ()
    alerts: dict[str, Any] | None = None


class Origin(NamedTuple):
    """Whose settings these are: those of a file, with the keys that it has, or else those for some sources."""

    file: str | None = None
    keys: frozenset[str] = frozenset()
    parents: tuple[str, ...] = ()


def named_terms(settings: TermSettings, *, with_prices: bool = True) -> Terms:
    """Those that the settings name, checked. Only `prices` needs a file to be read."""
    terms = {
        name: read(value) for name, read in _READERS.items() if (value := getattr(settings, name)) not in (None, ())
    }
    if settings.label_rules:
        terms["label_rules"] = label_rules_of(settings.label_rules)
    terms |= {ALERTS + name: value for name, value in limits_of(settings.alerts or {}).items()}
    terms |= {BUDGETS + name: budget for name, budget in budgets_of(settings.budgets).items()}
    if settings.prices and with_prices:
        terms["prices"] = {"file": Path(settings.prices).name, "rates": read_price_file(settings.prices)}
    return _as_json(terms)


def names_terms(settings: TermSettings) -> bool:
    return settings != TermSettings()


def check_keys(settings: TermSettings) -> None:
    """An unknown key may be any other setting, such as no_text, that stands below the wrong heading."""
    checked_keys(settings.alerts or {}, DEFAULTS, "[alerts]")
    for name, keys in (("budgets", BUDGET_KEYS), ("label_rules", RULE_KEYS)):
        for position, table in enumerate(getattr(settings, name), 1):
            checked_keys(table, keys, f"[[{name}]] number {position}")


def default_terms(zone: str | None = None) -> Terms:
    """Those of this release, where nothing is named. `zone` is that of any closed months."""
    usual: Terms = {
        BUILT_IN: {"rates": vertex.built_in_rates(), "aliases": vertex.model_aliases()},
        "tz": zone or "UTC",
        "prices": None,
        "discount": [],
        "regional_premium": True,
        "default_model": [],
        "output_share": "0.1",
        "label_rules": [],
        "charge_by": "label:team",
        "allocate": "none",
    }
    return _as_json(usual | {ALERTS + name: value for name, value in limits_of(DEFAULTS).items()})


def digest_of(name: str, value: Any) -> str:
    """The same for two values that mean the same. A price file may have any name."""
    meaning = value["rates"] if name == "prices" and value else value
    return hashlib.sha256(msgspec.json.encode(meaning, order="sorted")).hexdigest()[:16]


def differing(terms: Terms, others: Terms) -> list[str]:
    """The names in `others` whose value is not that in `terms`."""
    return [name for name, value in others.items() if digest_of(name, value) != digest_of(name, terms.get(name))]


def setting_of(name: str) -> str:
    return name.partition(".")[0]


def budgets_in(terms: Terms) -> Iterator[tuple[str, dict[str, Any]]]:
    return ((name.removeprefix(BUDGETS), budget) for name, budget in terms.items() if name.startswith(BUDGETS))


def _as_json(terms: Terms) -> Terms:
    return msgspec.json.decode(msgspec.json.encode(terms), type=Terms)


def _discount(text: str) -> list[str]:
    return discount.texts if (discount := parse_discount(text)) else []


def _default_models(texts: tuple[str, ...]) -> list[str]:
    models: dict[str, str] = {}
    for text in texts:
        agent, has_agent, model = (part.strip().rstrip("/").rpartition("/")[2] for part in text.rpartition("="))
        if not model or (has_agent and not agent):
            raise UsageError(f"{text!r} is not a default model. Use the form MODEL or AGENT=MODEL.")
        if models.setdefault(agent, model) != model:
            raise UsageError(f"--default-model names two models for {agent or 'every agent'}. Keep one.")
    return sorted(f"{agent}={model}" if agent else model for agent, model in models.items())


def _share(value: float) -> str:
    if not 0 <= value <= 1 or round(value, 4) != value:
        raise UsageError(
            f"--output-share is {value}. Give a fraction from 0 to 1 with at most 4 decimals, such as 0.1."
        )
    return f"{Decimal(str(value)).normalize():f}"


def _payer(text: str) -> str:
    kind, has_key, key = (part.strip() for part in text.partition(":"))
    if kind.lower() == "label" and key and not set(key) & set("=,"):
        return f"label:{key}"
    if kind.lower() not in ("agent", "project") or has_key:
        raise UsageError(f'charge_by is {text!r}. Write "label:KEY", such as "label:team", or "agent", or "project".')
    return kind.lower()


def _allocation(text: str) -> str:
    if (how := text.strip().lower()) not in ALLOCATIONS:
        raise UsageError(f'allocate is {text!r}. Write "proportional", "even" or "none".')
    return how


_READERS: dict[str, Any] = {
    "tz": lambda text: parse_zone(text).key,
    "discount": _discount,
    "regional_premium": bool,
    "default_model": _default_models,
    "output_share": _share,
    "charge_by": _payer,
    "allocate": _allocation,
}


def misspellings(terms: Terms, names: Collection[str], keys_of_tasks: Collection[str]) -> Iterator[str]:
    """A sentence for each among these terms. A key that no task has in any spelling is fine."""
    for source, key, set_by_rules in _keys_in(terms, names):
        known = [*keys_of_tasks, *set_by_rules]
        if key not in known and (others := [each for each in known if _folded(each) == _folded(key)]):
            who = "the tasks spell" if others[0] in keys_of_tasks else "a rule spells"
            yield f"{source} has the key {key!r}, which {who} {others[0]!r}."


def looks_at_labels(name: str) -> bool:
    return name in ("label_rules", "charge_by") or name.startswith(BUDGETS)


def _keys_in(terms: Terms, names: Collection[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Where each stands, and the keys that rules have set by then."""
    set_keys: list[str] = []
    payer = terms["charge_by"].partition(":")[2]
    for position, rule in enumerate(terms["label_rules"], 1):
        # A rule may well carry a label over to the spelling by which the lake charges.
        keys = [rule["if_key"], None if rule["key"] == payer else rule["key"]] if "label_rules" in names else []
        yield from ((f"[[label_rules]] number {position}", key, set_keys) for key in keys if key)
        set_keys = list(dict.fromkeys([*set_keys, rule["key"]]))
    if payer and "charge_by" in names:
        yield "charge_by", payer, set_keys
    for name in names:
        if name.startswith(BUDGETS) and (label := terms[name]["label"]):
            yield f"The budget {name.removeprefix(BUDGETS)!r}", label.partition("=")[0], set_keys


def _folded(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).casefold()
