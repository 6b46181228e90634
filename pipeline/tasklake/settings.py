"""Settings: flags win over TASKLAKE_* variables, which win over tasklake.toml.

Only the edges read them: the command line, the flow and `tasklake.open`. All else is given the part that it needs.
"""

import difflib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import msgspec

from tasklake.api.names import Exclusion, parse_parent
from tasklake.dates import parse_duration
from tasklake.errors import UsageError
from tasklake.export.scope import Fetching, NotNegative
from tasklake.reports.options import ReaderSettings
from tasklake.terms.stated import Origin, TermSettings, check_keys, named_terms
from tasklake.toml_file import SECRETS, plain_keys, read_toml, refuse_garbled_path, typed, where_it_belongs

SETTINGS_FILE = "tasklake.toml"
DEFAULT_LAKE = "data/lake"


class Running(msgspec.Struct, frozen=True, kw_only=True):
    prefect: bool | None = None
    dask: str | None = None
    cron: str | None = None
    interval: str | None = None


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """In a file, a variable or a flag, the keys of `fetching`, `terms` and `running` stand among the others."""

    lake: str = DEFAULT_LAKE
    fetching: Fetching = Fetching()
    terms: TermSettings = TermSettings()
    running: Running = Running()
    keep_text_days: NotNegative | None = None
    outputs: tuple[dict[str, Any], ...] = ()
    dashboard: str | None = None
    sql_dir: str | None = None
    max_age: str | None = None
    billing_account: str | None = None
    # `notify` and `heartbeat` are secrets, so only the file that holds them is kept. `secret` reads them.
    notify_file: str | None = None
    origin: Origin = Origin()

    @property
    def reading(self) -> ReaderSettings:
        files = {"the settings file": self.origin.file, "the file of `notify`": self.notify_file}
        max_age = None if self.max_age is None else parse_duration(self.max_age, "max_age")
        return ReaderSettings(self.terms, self.origin, self.sql_dir, max_age, self.billing_account, files)

    def whereabouts(self) -> list[str]:
        """Names the settings file and the lake, since the current folder decides both."""
        found = self.origin.file or f"none, as no {SETTINGS_FILE} was found from {Path.cwd()}"
        lake = self.lake if "://" in self.lake else Path(self.lake).expanduser().absolute()
        return [f"Settings: {found}", f"Lake: {lake}"]


_PARTS: dict[str, Any] = {"fetching": Fetching, "terms": TermSettings, "running": Running}
TYPES = {
    field.name: field.type
    for struct in (Settings, *_PARTS.values())
    for field in msgspec.structs.fields(struct)
    if field.name not in (*_PARTS, "origin")
}
# Among the settings, and among the keys of an output.
_PATHS = ("lake", "prices", "dashboard", "sql_dir", "path", "bill", "write_prices", "notify_file")
_BOOLEAN_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def load_settings(**flags: Any) -> Settings:
    """Merge the three sources. A flag that is None or an empty tuple was not given."""
    file = settings_file()
    document = read_toml(file) if file else {}
    merged: dict[str, Any] = {}
    for layer in (_from_file(file, document) if file else {}, _from_environment(), _from_flags(flags)):
        if layer.keys() & {"cron", "interval"}:
            merged.update(cron=None, interval=None)  # One schedule replaces another, whichever kind it is.
        merged.update(layer)
    origin = Origin(str(file.absolute()) if file else None, frozenset(document), merged.get("parents", ()))
    return msgspec.structs.replace(settings_of(**merged), origin=origin)


def settings_of(**flags: Any) -> Settings:
    """With neither a file nor the variables behind them."""
    values = _from_flags(flags)
    for table in (values, *values.get("outputs", ())):
        for name, path in _paths_in(table).items():
            refuse_garbled_path(name, path)
    origin = Origin(parents=values.get("parents", ()))
    parts = {
        name: part(**{key: values.pop(key) for key in part.__struct_fields__ if key in values})
        for name, part in _PARTS.items()
    }
    return Settings(**values | parts, origin=origin)


def checked_settings(**flags: Any) -> Settings:
    """For every command but an export. It checks the whole file, as a line below the wrong heading would be lost."""
    if (settings := load_settings(**flags)).origin.file:
        check_settings(settings)
        named_terms(settings.terms, with_prices=False)  # A price file is left to whatever needs it.
    return settings


def check_settings(settings: Settings) -> None:
    """It lets a term's wrong value pass, as an export must still save its tasks."""
    for parent in settings.fetching.parents:
        parse_parent(parent)
    Exclusion(settings.fetching.exclude)
    if settings.running.interval:
        parse_duration(settings.running.interval, "interval")
    check_keys(settings.terms)
    reading = settings.reading
    if settings.outputs or settings.dashboard:
        from tasklake.delivery.outputs import declared_outputs  # Slow to import.

        declared_outputs(settings.outputs, settings.lake, reading, settings.dashboard)


def overrides(**flags: Any) -> dict[str, Any]:
    """The settings that win over the file, with full paths."""
    return with_paths_from(Path.cwd(), _from_environment() | _from_flags(flags))


def settings_for_alarm() -> Settings:
    """As much as can be read. At the least, that is where `notify` is."""
    with suppress(UsageError):
        return load_settings()
    file = os.environ.get("TASKLAKE_NOTIFY_FILE")
    with suppress(UsageError):
        if not file and (path := settings_file()):
            document = read_toml(path)
            file = str(path.parent / Path(str(document.get("notify_file"))).expanduser())
            file = str(path) if "notify" in document else file
    return Settings(notify_file=file)


def settings_file() -> Path | None:
    """The one that TASKLAKE_CONFIG names, or else the nearest, in the current folder or one above it."""
    if named := os.environ.get("TASKLAKE_CONFIG"):
        return Path(named)
    # The search stops short of a shared folder such as /tmp, where anyone could leave a file with an `endpoint`.
    above = takewhile(lambda folder: not folder.stat().st_mode & stat.S_ISVTX, _folders_above())
    with suppress(PermissionError, FileNotFoundError):
        for folder in chain([Path()], above):
            if (folder / SETTINGS_FILE).exists():
                return folder / SETTINGS_FILE
            if (folder / DEFAULT_LAKE).is_dir():
                break
    return None


def secret(settings: Settings, name: str) -> Any:
    """One of SECRETS, from its variable, or else from a file. None if it is not set."""
    if given := os.environ.get(f"TASKLAKE_{name.upper()}", "").strip():
        return given
    # With `notify` in a file of its own, the other may still stand among the settings.
    files = [settings.notify_file, settings.origin.file if name != "notify" else None]
    return next((document[name] for file in files if file and name in (document := read_toml(Path(file)))), None)


def notify_urls(settings: Settings, otherwise: Any = None) -> list[str]:
    """Each with any "BUDGET=" before it. No error quotes them."""
    given = secret(settings, "notify") or otherwise or []
    texts = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise UsageError('`notify` has the wrong kind of value. Write a list of URLs: notify = ["slack://..."].')
    budgets = settings.terms.budgets
    names = [str(value).strip() for each in budgets for key, value in each.items() if key.lower() == "name"]
    urls = (url.strip(" \t\r\n,;") for text in texts for url in _split_urls(text, names))
    return list(dict.fromkeys(filter(None, urls)))


def _split_urls(text: str, budget_names: list[str]) -> list[str]:
    """A URL may hold commas of its own, so only a new scheme, or a name and a scheme, starts another."""
    name = "|".join([*map(re.escape, budget_names), "[^=:/?&,;@#]+"])
    text = re.sub(rf"(://.*?)[\s,;]+(?=(?:(?:{name})\s*=\s*)?\w+://)", "\\1\0", text, flags=re.DOTALL)
    # Outside a query, NAME=URL is never part of a URL. So a misspelt name can't send one secret to another's server.
    return re.sub(r"(://[^?\0]*?)[\s,;]+(?=(?:(?!://)[^=?\0])+=\s*\w+://)", "\\1\0", text).split("\0")


def _folders_above() -> Iterator[Path]:
    yield from Path.cwd().parents  # Only when asked for, as the current folder may have been deleted.


def _from_flags(flags: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in flags.items() if value is not None and value != ()}
    return {name: _typed(name, value, "`settings`", f"--{name.replace('_', '-')}") for name, value in given.items()}


def _from_file(path: Path, document: dict[str, Any]) -> dict[str, Any]:
    plain = {name: value for name, value in document.items() if name not in SECRETS}
    if "notify" in document:
        plain["notify_file"] = str(path.absolute())
    values = {name: _typed(name, value, str(path), f"{name!r} in {path}") for name, value in plain.items()}
    if not os.environ.get("TASKLAKE_CONFIG"):
        values.setdefault("lake", DEFAULT_LAKE)  # Beside the file.
    return with_paths_from(path.parent, values)


def with_paths_from(folder: Path, values: dict[str, Any]) -> dict[str, Any]:
    """The same settings, with each relative path starting at the folder."""
    paths = _paths_in(values)
    moved: dict[str, Any] = {n: str(folder / Path(path).expanduser()) for n, path in paths.items() if "://" not in path}
    if values.get("outputs"):
        moved["outputs"] = tuple(with_paths_from(folder, plain_keys(each, "[[outputs]]")) for each in values["outputs"])
    return values | moved


def _paths_in(values: dict[str, Any]) -> dict[str, str]:
    return {name: value for name, value in values.items() if name in _PATHS and value and isinstance(value, str)}


def _from_environment() -> dict[str, Any]:
    values = {}
    for name, kind in TYPES.items():
        variable = f"TASKLAKE_{name.upper()}"
        if text := os.environ.get(variable, "").strip():
            if kind in (bool, bool | None):
                text = _BOOLEAN_WORDS.get(text.lower(), text)
            values[name] = typed(name, text, kind, variable)
    return values


def _typed(name: str, value: Any, source: str, setting: str) -> Any:
    if name in SECRETS:
        raise UsageError(f"{source} can't take `{name}`, which is a secret. {where_it_belongs(name)}")
    if name not in TYPES:
        near = difflib.get_close_matches(name, [*TYPES, *SECRETS], n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"Settings stand at the top level: {', '.join(TYPES)}."
        raise UsageError(f"{source} has an unknown setting, {name!r}. {hint}")
    return typed(name, value, TYPES[name], setting)
