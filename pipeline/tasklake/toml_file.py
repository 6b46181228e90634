"""Reading a file of settings, and explaining the slips that people make when they type one."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from tasklake.errors import UsageError

# The keys whose values no message, log or flow's parameter may show.
SECRETS = ("notify", "heartbeat")
MOVE_IT = "If it is a setting of its own, move it to the top of the file, above every [table]."
_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"
_WORD = re.compile(rf"""[^\s"'`\[\],={_CURLY_QUOTES}]+""")
_VARIABLE = re.compile(r"\$[A-Za-z_{(]|%[A-Za-z_]\w\w+%")
_HOW_TO_WRITE_PATHS = 'Write a path with / between its folders, as in "reports/team.csv" or "C:/Users/me".'


def read_toml(path: Path) -> dict[str, Any]:
    text = ""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return plain_keys(tomllib.loads(text), str(path))
    except (OSError, ValueError, RecursionError) as error:
        advice = "Correct the file."
        if place := re.search(r"at (?:line (\d+)|end of document)", str(error)):
            line = text.split("\n")[int(place[1]) - 1] if place[1] else text.rstrip().rpartition("\n")[2]
            advice = f"The line is:\n\n    {_without_secrets(line.strip())[:200]}\n\n{_how_to_mend(line, str(error))}"
        raise UsageError(f"{path} can't be read as TOML in UTF-8: {error}. {advice}") from None


def plain_keys(table: dict[str, Any], source: str) -> dict[str, Any]:
    """The same table, with Max-Age spelled max_age."""
    values = {}
    for key, value in table.items():
        if (name := key.lower().replace("-", "_")) in values:
            raise UsageError(f"{source} sets {name!r} twice. Remove one.")
        values[name] = value
    return values


def refuse_garbled_path(name: str, path: str) -> None:
    """A folder that already has such a name is taken to be meant."""
    parts = Path(path).parts
    new = "/".join(part for n, part in enumerate(parts, 1) if not os.path.isdir(Path(*parts[:n])))  # noqa: PTH112
    if _VARIABLE.search(new):
        raise UsageError(f"The {name} {path!r} has a variable, which tasklake does not fill in. Write the path out.")
    if re.search(r"[\0-\x1f\\]", new):
        cause = "a backslash" if "\\" in new else "a control character, as TOML reads a backslash and a letter as one"
        raise UsageError(f"The {name} {path!r} has {cause}. {_HOW_TO_WRITE_PATHS}")


def _without_secrets(line: str) -> str:
    """A line that is neither a key nor a heading may be part of a secret that runs over several."""
    key = found[1] if (found := re.match(r"([\w-]+)\s*=", line)) else ""
    has_url = re.search(r"(?<!gs)://", line)
    if has_url or key.lower() in SECRETS or not (key or line.startswith("[")):
        return key + _WORD.sub("...", line[len(key) :])
    return line


def _how_to_mend(line: str, error: str) -> str:
    if error.startswith("Cannot"):
        return "It repeats an earlier line. Keep one, and put several values in one list."
    if set(_CURLY_QUOTES) & set(line):
        return 'Put text between straight quotes, as in tz = "UTC". A word processor makes them curly.'
    if "\\" in line:
        return f"A backslash starts an escape there. {_HOW_TO_WRITE_PATHS}"
    if not line.replace("\t", " ").strip("\r").isprintable():
        return "It has an invisible character, such as a non-breaking space. Type the line again."
    return 'Write each setting as key = value, with text between straight quotes, as in tz = "UTC".'


def typed(name: str, value: Any, kind: Any, source: str) -> Any:
    """A setting's value, in whichever form it was typed."""
    if name in ("parents", "exclude", "default_model") and isinstance(value, str):
        value = value.replace(",", " ").split()
    if name in ("budgets", "label_rules") and isinstance(value, dict):
        value = [value]
    # In TOML, a line at the end of the file falls into the last table, and would travel with the settings.
    for table in value if isinstance(value, list | tuple) else [value]:
        for key in {str(key).lower() for key in table} & set(SECRETS) if isinstance(table, dict) else ():
            raise UsageError(f"`{key}` stands inside {source}. {where_it_belongs(key)}")
    if name == "discount" and isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if name in ("interval", "discount", "max_age") and type(value) in (int, float):
        value = str(value)
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{source} has the wrong kind of value. {error}.") from None


def where_it_belongs(secret_name: str) -> str:
    return f"Write it at the top of tasklake.toml, above every [table], or set TASKLAKE_{secret_name.upper()}."
