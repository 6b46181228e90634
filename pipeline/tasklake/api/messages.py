"""The fields that tasklake keeps. Nothing else is asked for, and decoding drops whatever else arrives.

This list is the source of the field mask and of the shape that DuckDB reads. Adding a field here puts it on disk.
"""

from typing import Annotated, Any

import msgspec
from msgspec import inspect

Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
SmallCount = Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)]
Time = Annotated[str, msgspec.Meta(title="time")]
Duration = Annotated[str, msgspec.Meta(pattern=r"^-?[0-9]{1,12}(\.[0-9]{1,9})?s\Z")]
FreeText = Annotated[str, msgspec.Meta(title="free text")]
_DUCKDB_TYPES: dict[type, str] = {
    inspect.StrType: "VARCHAR",
    inspect.IntType: "BIGINT",
    inspect.FloatType: "DOUBLE",
    inspect.BoolType: "BOOLEAN",
    inspect.DictType: "MAP(VARCHAR, VARCHAR)",
}


class Message(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """A ProtoJSON message, in which any field may be absent or null."""


class Present(Message):
    """A message that matters only by being there."""


class Spend(Message):
    token_count: Count | None = None
    tool_call_count: Count | None = None


class SubTask(Message):
    task: str | None = None


class Attribution(Message):
    root: Present | None = None
    sub_task: SubTask | None = None
    spent: Spend | None = None


class Consumption(Message):
    limit: Count | None = None
    spent: Count | None = None


class BudgetConsumptionDetail(Message):
    attributions: list[Attribution] | None = None
    token_consumption: Consumption | None = None
    tool_call_consumption: Consumption | None = None


class NlCriteria(Message):
    criteria: FreeText | None = None


class Verifier(Message):
    name: str | None = None
    auto_verification: Present | None = None
    nl_criteria: NlCriteria | None = None
    required: bool | None = None
    state: str | None = None


class Goal(Message):
    id: str | None = None
    display_name: FreeText | None = None
    spec: FreeText | None = None
    state: str | None = None
    verifiers: list[Verifier] | None = None


class Budget(Message):
    max_total_tokens: Count | None = None
    max_tool_calls: Count | None = None
    max_wallclock: Duration | None = None


class HitlConfig(Message):
    approval_mode: str | None = None
    auto_approve_allowed_tools: bool | None = None


class ModelConfig(Message):
    model: str | None = None
    model_selection_mode: str | None = None
    effort_level: str | None = None
    max_output_tokens: Count | None = None
    temperature: float | None = None


class Cron(Message):
    expression: str | None = None
    time_zone: str | None = None


class Recurring(Message):
    cron: Cron | None = None
    start_time: Time | None = None
    end_time: Time | None = None
    max_run_count: Count | None = None
    overlap_policy: str | None = None


class OneOff(Message):
    run_at: Time | None = None
    delay: Duration | None = None


class Schedule(Message):
    one_off: OneOff | None = None
    recurring: Recurring | None = None


class SubtaskConfig(Message):
    max_depth: Count | None = None
    allow_browser_use: bool | None = None


class Spec(Message):
    budget: Budget | None = None
    model_config: ModelConfig | None = None
    hitl_config: HitlConfig | None = None
    schedule: Schedule | None = None
    subtask_config: SubtaskConfig | None = None
    browser_use: Present | None = None
    priority: str | None = None
    delta_streaming: bool | None = None
    max_retries: Count | None = None


class StatusDetail(Message):
    reason: str | None = None
    detail: FreeText | None = None


class Task(Message):
    name: str  # Stays first: a version's digest starts after it.
    assigned_agent: str | None = None
    parent_task_id: str | None = None
    root_task_id: str | None = None
    title: FreeText | None = None
    summary: FreeText | None = None
    status: str | None = None
    status_detail: StatusDetail | None = None
    create_time: Time | None = None
    update_time: Time | None = None
    status_update_time: Time | None = None
    next_run_time: Time | None = None
    schedule_state: str | None = None
    run_count: Count | None = None
    labels: dict[str, str] | None = None
    spec: Spec | None = None
    goals: list[Goal] | None = None
    budget_consumption_detail: BudgetConsumptionDetail | None = None


class AgentModel(Message):
    model: str | None = None


class Agent(Message):
    name: str | None = None
    model_config: AgentModel | None = None
    updated: Time | None = None


def field_mask(message: type, with_text: bool = True) -> str:
    """Every kept leaf, in the syntax of Google's partial responses: `a,b(c,d)`."""
    return _mask(inspect.type_info(message), with_text)


def duckdb_shape(message: type) -> Any:
    """The second argument of `from_json`, before it is encoded."""
    return _shape(inspect.type_info(message))


def _unwrap(kind: inspect.Type) -> tuple[inspect.Type, str | None]:
    """The type without `| None`, and its title."""
    if isinstance(kind, inspect.UnionType):
        return _unwrap(kind.types[0])
    if isinstance(kind, inspect.Metadata):
        return kind.type, (kind.extra_json_schema or {}).get("title")
    return kind, None


def _mask(kind: inspect.Type, with_text: bool) -> str:
    kind, _ = _unwrap(kind)
    if isinstance(kind, inspect.ListType):
        return _mask(kind.item_type, with_text)
    if not isinstance(kind, inspect.StructType):
        return ""
    kept = [field for field in kind.fields if with_text or _unwrap(field.type)[1] != "free text"]
    inner = {field.encode_name: _mask(field.type, with_text) for field in kept}
    return ",".join(f"{name}({mask})" if mask else name for name, mask in inner.items())


def _shape(kind: inspect.Type) -> Any:
    kind, title = _unwrap(kind)
    if isinstance(kind, inspect.ListType):
        return [_shape(kind.item_type)]
    if isinstance(kind, inspect.StructType):
        # DuckDB has no empty struct. As JSON, `{}` is still told apart from absent.
        return {field.encode_name: _shape(field.type) for field in kind.fields} or "JSON"
    return "TIMESTAMPTZ" if title == "time" else _DUCKDB_TYPES[type(kind)]
