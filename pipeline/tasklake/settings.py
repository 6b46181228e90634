"""Settings: flags win over TASKLAKE_* variables, which win over tasklake.toml."""

import difflib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain, takewhile
from pathlib import Path
from typing import Annotated, Any

import msgspec

from tasklake.errors import UsageError
from tasklake.toml_file import SECRETS, plain_keys, read_toml, refuse_garbled_path

SETTINGS_FILE = "tasklake.toml"
DEFAULT_LAKE = "data/lake"
NotNegative = Annotated[int, msgspec.Meta(ge=0)]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Every setting. None is a secret, so all may appear as a flow's parameters.

    A term is None or empty where the settings do not name it, which leaves it to the lake.
    """

    lake: str = DEFAULT_LAKE
    parents: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    endpoint: str | None = None
    filter: str = ""
    full: bool = False
    events: bool = True
    no_text: bool = False
    max_rpm: NotNegative = 300
    retries: NotNegative = 6
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 30.0
    prefect: bool | None = None
    dask: str | None = None
    cron: str | None = None
    interval: str | None = None
    dashboard: str | None = None
    tz: str | None = None
    prices: str | None = None
    default_model: tuple[str, ...] = ()
    output_share: float | None = None
    discount: str | None = None
    regional_premium: bool | None = None
    charge_by: str | None = None
    allocate: str | None = None
    billing_account: str | None = None
    sql_dir: str | None = None
    keep_text_days: NotNegative | None = None
    event_requests: NotNegative | None = None
    outputs: tuple[dict[str, Any], ...] = ()
    max_age: str | None = None
    budgets: tuple[dict[str, Any], ...] = ()
    alerts: dict[str, Any] | None = None
    # `notify` and `heartbeat` are secrets, so only the file that holds them is kept. `secret` reads them.
    notify_file: str | None = None
    label_rules: tuple[dict[str, Any], ...] = ()


_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}
_LISTS = ("parents", "exclude", "default_model")
# Among the settings, and among the keys of an output.
_PATHS = ("lake", "prices", "dashboard", "sql_dir", "path", "bill", "write_prices", "notify_file")
_BOOLEAN_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_IN_FORCE: ContextVar[Settings | None] = ContextVar("settings", default=None)


def load_settings(**flags: Any) -> Settings:
    """Merge the three sources. A flag that is None or an empty tuple was not given."""
    held = _IN_FORCE.get()
    layers = [*([msgspec.structs.asdict(held)] if held else [_from_file(), _from_environment()]), _from_flags(flags)]
    merged: dict[str, Any] = {}
    for layer in layers:
        if layer.keys() & {"cron", "interval"}:
            merged.update(cron=None, interval=None)  # One schedule replaces another, whichever kind it is.
        merged.update(layer)
    for table in (merged, *merged.get("outputs", ())):
        for name, path in _paths_in(table).items():
            refuse_garbled_path(name, path)
    return Settings(**merged)


def flags_alone(**flags: Any) -> Settings:
    """With neither the file nor the variables behind them."""
    with in_force(Settings()):
        return load_settings(**flags)


def overrides(**flags: Any) -> dict[str, Any]:
    """The settings that win over the file, with full paths."""
    return with_paths_from(Path.cwd(), _from_environment() | _from_flags(flags))


def settings_for_alarm() -> Settings:
    """Only where `notify` is, for when the other settings can't be read."""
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


def whereabouts(lake: str) -> list[str]:
    """Names the settings file and the lake, since the current folder decides both."""
    file = settings_file()
    found = file.absolute() if file else f"none, as no {SETTINGS_FILE} was found from {Path.cwd()}"
    return [f"Settings: {found}", f"Lake: {lake if '://' in lake else Path(lake).expanduser().absolute()}"]


@contextmanager
def in_force(settings: Settings) -> Iterator[None]:
    """Within, these settings stand in for the file and the variables. A flow's parameters are in neither."""
    token = _IN_FORCE.set(settings)
    try:
        yield
    finally:
        _IN_FORCE.reset(token)


def parse_duration(text: str, setting: str) -> float:
    """Seconds in '90', '45s', '30m', '2h' or '1d'."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*(s|sec|m|min|h|d|)", text.strip().lower())
    if not match or not float(match[1]):
        raise UsageError(f"{text!r} is not a length of time for {setting}. Use the form 90s, 30m, 2h or 1d.")
    return float(match[1]) * {"m": 60, "h": 3600, "d": 86400}.get(match[2][:1], 1)


def secret(settings: Settings, name: str) -> Any:
    """One of SECRETS, from its variable, or else from a file. None if it is not set."""
    if given := os.environ.get(f"TASKLAKE_{name.upper()}", "").strip():
        return given
    # With `notify` in a file of its own, the other may still stand among the settings.
    files = [settings.notify_file, settings_file() if name != "notify" else None]
    return next((document[name] for file in files if file and name in (document := read_toml(Path(file)))), None)


def notify_urls(settings: Settings) -> list[str]:
    """Each with any "BUDGET=" before it. No error quotes them."""
    given = secret(settings, "notify") or []
    texts = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise UsageError('`notify` has the wrong kind of value. Write a list of URLs: notify = ["slack://..."].')
    names = [str(value).strip() for each in settings.budgets for key, value in each.items() if key.lower() == "name"]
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
    return {
        _known(name, "`settings`"): _typed(name, value, f"--{name.replace('_', '-')}") for name, value in given.items()
    }


def _from_file() -> dict[str, Any]:
    if (path := settings_file()) is None:
        return {}
    document = _with_max_age_on_top(read_toml(path), str(path))
    document.pop("heartbeat", None)
    if document.pop("notify", None) is not None:
        document["notify_file"] = str(path.absolute())
    values = {_known(name, str(path)): _typed(name, value, f"{name!r} in {path}") for name, value in document.items()}
    if not os.environ.get("TASKLAKE_CONFIG"):
        values.setdefault("lake", DEFAULT_LAKE)  # Beside the file.
    return with_paths_from(path.parent, values)


def _with_max_age_on_top(document: dict[str, Any], source: str) -> dict[str, Any]:
    if not isinstance(document.get("alerts"), dict):
        return document
    alerts = plain_keys(document["alerts"], f"[alerts] in {source}")
    if "max_age" in alerts and document.setdefault("max_age", alerts["max_age"]) != alerts.pop("max_age"):
        raise UsageError(f"{source} sets 'max_age' twice. Remove one.")
    return document | {"alerts": alerts}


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
    for name, kind in _TYPES.items():
        variable = f"TASKLAKE_{name.upper()}"
        if text := os.environ.get(variable, "").strip():
            if kind in (bool, bool | None):
                text = _BOOLEAN_WORDS.get(text.lower(), text)
            values[name] = _typed(name, text, variable)
    return values


def _known(name: str, source: str) -> str:
    if name in SECRETS:
        raise UsageError(f"{source} can't take `{name}`, which is a secret. {_where_it_belongs(name)}")
    if name not in _TYPES:
        near = difflib.get_close_matches(name, [*_TYPES, *SECRETS], n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"Settings stand at the top level: {', '.join(_TYPES)}."
        raise UsageError(f"{source} has an unknown setting, {name!r}. {hint}")
    return name


def _typed(name: str, value: Any, source: str) -> Any:
    if name in _LISTS and isinstance(value, str):
        value = value.replace(",", " ").split()
    if name in ("budgets", "label_rules") and isinstance(value, dict):
        value = [value]
    _refuse_secret_within(value, source)
    if name == "discount" and isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if name in ("interval", "discount", "max_age") and type(value) in (int, float):
        value = str(value)
    try:
        return msgspec.convert(value, _TYPES[name], strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{source} has the wrong kind of value. {error}.") from None


def _refuse_secret_within(value: Any, source: str) -> None:
    """In TOML, a line at the end of the file falls into the last table, and would travel with the settings."""
    for table in value if isinstance(value, list | tuple) else [value]:
        for name in {str(key).lower() for key in table} & set(SECRETS) if isinstance(table, dict) else ():
            raise UsageError(f"`{name}` stands inside {source}. {_where_it_belongs(name)}")


def _where_it_belongs(secret_name: str) -> str:
    return f"Write it at the top of tasklake.toml, above every [table], or set TASKLAKE_{secret_name.upper()}."
