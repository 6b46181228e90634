"""Reading the keys that the tables of the settings share, such as [[budgets]] and [[label_rules]]."""

import difflib
from collections.abc import Collection
from typing import Any

from tasklake.errors import UsageError
from tasklake.settings import Settings
from tasklake.toml_file import plain_keys

Table = dict[str, Any]


def checked_keys(table: Table, names: Collection[str], source: str) -> Table:
    return {known(key, names, source, "key"): value for key, value in plain_keys(table, source).items()}


def known(name: str, names: Collection[str], source: str, noun: str) -> str:
    if name in names:
        return name
    hint = "".join(f"Did you mean {near!r}? " for near in difflib.get_close_matches(name, names, n=1))
    if name in Settings.__struct_fields__:
        hint = "Move it to the top of the file, above every [table]. "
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
