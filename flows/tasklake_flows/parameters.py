"""What a flow run is given: its typed `settings`, from which Prefect draws a form, and a Secret block."""

from typing import Annotated, Any

import msgspec
from prefect.blocks.system import Secret
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

NOTIFY_BLOCK = "tasklake-notify"
# The form starts at the first choice. It would send a bare switch that nobody has touched as false.
Switch = Annotated[bool | None, WithJsonSchema({"anyOf": [{"type": "null"}, {"type": "boolean"}]})]
Table = dict[str, Any]


def _unset(description: str) -> Any:
    return Field(default=None, description=description)


class FlowSettings(BaseModel):
    """The keys of tasklake.toml. One that is not set here is read where the flow runs."""

    # So the server refuses a misspelt key, and a secret, before it stores them.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    exclude: list[str] | str | None = _unset(
        "Sources to leave out, such as projects/lab or projects/*/locations/asia-*."
    )
    events: Switch = _unset("Read events, for model calls and exact history. Default: true.")
    event_requests: int | None = _unset("At most this many requests for events in one run.")
    full: Switch = _unset("List everything, not only what changed.")
    filter: str | None = _unset("A ListTasks filter, such as labels.team=search.")
    no_text: Switch = _unset("Drop titles, summaries and other free text.")
    keep_text_days: int | None = _unset("Erase the free text of tasks that ended this many days ago.")
    max_rpm: int | None = _unset("Requests a minute per location; 0 lifts the limit. Default: 300.")
    retries: int | None = _unset("How often a failed request is tried again. Default: 6.")
    timeout_seconds: float | None = _unset("How long one request may take. Default: 30.")
    endpoint: str | None = _unset("Another host for the API.")
    dask: str | None = _unset("Fetch on this Dask scheduler's workers, such as tcp://scheduler:8786.")
    dashboard: str | None = _unset("Write the dashboard to this file after each export.")
    outputs: list[Table] | None = _unset("Reports to write after each export, as in [[outputs]].")
    sql_dir: str | None = _unset("A folder of your own queries.")
    tz: str | None = _unset("The lake's time zone, such as Europe/Berlin.")
    prices: str | None = _unset("A CSV file of rates that win over the built-in ones.")
    default_model: list[str] | str | None = _unset("MODEL or AGENT=MODEL, assumed for tasks that name no model.")
    output_share: float | None = _unset("The share of estimated tokens that is priced as output.")
    discount: str | int | float | list[str | int | float] | None = _unset("Off the built-in rates, such as 15%.")
    regional_premium: Switch = _unset("Whether some models cost more outside the global location.")
    charge_by: str | None = _unset("Who pays: label:KEY, agent or project.")
    allocate: str | None = _unset("How cost with no payer is shared: none, proportional or even.")
    billing_account: str | None = _unset("The billing account that FOCUS rows name.")
    label_rules: list[Table] | Table | None = _unset("Rules that fill in or rename labels, as in [[label_rules]].")
    budgets: list[Table] | Table | None = _unset("Monthly budgets, as in [[budgets]].")
    alerts: Table | None = _unset("The limits of the alerts, as in [alerts].")
    max_age: str | int | float | None = _unset("Alert when the last good export is older than this, such as 3h.")
    notify_file: str | None = _unset("A TOML file with `notify` or `heartbeat`. Never enter their URLs here.")
    parents: list[str] | str | None = _unset("Counts where the parameter of that name is empty.")
    lake: str | None = _unset("Counts where the parameter of that name is empty.")
    prefect: Switch = _unset("Has no effect on a flow run.")
    cron: str | None = _unset("Has no effect on a flow run.")
    interval: str | int | float | None = _unset("Has no effect on a flow run.")
    is_demo: SkipJsonSchema[bool] = Field(default=False, exclude=True)


def parameters_of(flags: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `export_flow` that stand for these settings."""
    others = {name: value for name, value in msgspec.to_builtins(flags).items() if value is not None}
    return {"parents": list(others.pop("parents", ())), "lake": others.pop("lake", None), "settings": others}


def notify_of_block() -> object:
    """The URLs in the Secret block, if the server has one."""
    try:
        return Secret.load(NOTIFY_BLOCK, _sync=True).get()  # type: ignore[call-arg, union-attr]
    except ValueError:
        return None
