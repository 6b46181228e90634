"""Keys of labels that can't be meant, because the tasks spell them otherwise."""

import re
from collections.abc import Collection, Iterator

from tasklake.terms.stated import BUDGETS, Terms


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
