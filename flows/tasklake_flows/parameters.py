"""The flow's `settings`: a plain dict, with a schema from which Prefect draws a form and checks a deployment."""

from typing import Annotated, Any

import msgspec
from pydantic import WithJsonSchema

from tasklake.settings import Settings

# Those that the form offers, in its order.
DESCRIPTIONS = {
    "exclude": "Sources to leave out, such as projects/lab or projects/*/locations/asia-*.",
    "events": "Read events, for model calls and exact history.",
    "event_requests": "At most this many requests for events in one run.",
    "full": "List everything, not only what changed.",
    "filter": "A ListTasks filter, such as labels.team=search.",
    "no_text": "Drop titles, summaries and other free text.",
    "keep_text_days": "Erase the free text of tasks that ended this many days ago.",
    "max_rpm": "Requests a minute per location; 0 lifts the limit.",
    "retries": "How often a failed request is tried again.",
    "timeout_seconds": "How long one request may take.",
    "endpoint": "Another host for the API.",
    "dask": "Fetch on this Dask scheduler's workers, such as tcp://scheduler:8786.",
    "dashboard": "Write the dashboard to this file after each export.",
    "outputs": "Reports to write after each export, as in [[outputs]].",
    "sql_dir": "A folder of your own queries.",
    "tz": "The lake's time zone, such as Europe/Berlin.",
    "prices": "A CSV file of rates that win over the built-in ones.",
    "default_model": "MODEL or AGENT=MODEL, assumed for tasks that name no model.",
    "output_share": "The share of estimated tokens that is priced as output.",
    "discount": "Take this off the built-in rates, such as 15%, or 10%; 20% from 2026-11-01.",
    "regional_premium": "Whether some models cost more outside the global location.",
    "charge_by": "Who pays: label:KEY, agent or project.",
    "allocate": "How cost with no payer is shared: none, proportional or even.",
    "billing_account": "The billing account that FOCUS rows name.",
    "label_rules": "Rules that fill in or rename labels, as in [[label_rules]].",
    "budgets": "Monthly budgets, as in [[budgets]].",
    "alerts": "The limits of the alerts, as in [alerts].",
    "max_age": "Alert when the last good export is older than this, such as 3h.",
    "notify_file": "A TOML file, where the flow runs, with `notify` or `heartbeat`. Never enter their URLs here.",
}
# The other forms that tasklake.toml accepts.
_ALSO = {
    "exclude": ["string"],
    "default_model": ["string"],
    "discount": ["number", "array"],
    "max_age": ["number"],
    "budgets": ["object"],
    "label_rules": ["object"],
}


def _field(name: str, position: int, declared: dict[str, Any]) -> dict[str, Any]:
    """With no default, which the form would send, and so override the tasklake.toml where the flow runs."""
    default, kind = declared.get("default"), {key: value for key, value in declared.items() if key != "default"}
    if name in _ALSO:
        kind = {"anyOf": [*kind.get("anyOf", [kind]), *({"type": other} for other in _ALSO[name])]}
    if {"type": "boolean"} in kind.get("anyOf", [kind]):
        # The form starts at the first choice. It would send a bare switch that nobody has touched as false.
        kind = {"anyOf": [{"type": "null"}, {"type": "boolean"}]}
    usual = f" Default: {msgspec.json.encode(default).decode()}." if default else ""
    return kind | {"title": name, "description": DESCRIPTIONS[name] + usual, "position": position}


def _schema() -> dict[str, Any]:
    declared = msgspec.json.schema(Settings)["$defs"]["Settings"]["properties"]
    return {
        "type": "object",
        "title": "Settings",
        "properties": {name: _field(name, position, declared[name]) for position, name in enumerate(DESCRIPTIONS)},
        # So the server refuses a misspelt key, and a secret, before it stores them.
        "propertyNames": {"enum": list(declared)},
    }


FlowSettings = Annotated[dict[str, Any], WithJsonSchema(_schema())]


def parameters_of(settings: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `export_flow` that stand for these settings."""
    others = {name: value for name, value in msgspec.to_builtins(settings).items() if value is not None}
    return {"parents": list(others.pop("parents", ())), "lake": others.pop("lake", None), "settings": others}
