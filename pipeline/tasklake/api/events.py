"""Reducing a page of task events to status changes, counts and tool steps, in memory."""

from typing import NamedTuple

import msgspec

from tasklake.api.event_messages import Event, ToolCall, ToolResult
from tasklake.api.messages import Message
from tasklake.api.tasks import Reject, digest_of, reason_for, split_page
from tasklake.api.usage import Detail, Tokens, read_usage

LAST_MICROSECOND = 253_402_300_799_999_999  # The end of the year 9999, as for any protobuf Timestamp.
# The field `google_search_call` is the kind `google_search`.
KINDS = {name: name.removesuffix("_call").removesuffix("_tool") for name in ToolCall.__struct_fields__[1:]}


class ToolStep(msgspec.Struct, omit_defaults=True, gc=False):
    """A call has a kind, and a result has none."""

    task_key: str
    micros: int
    call_digest: int
    tool_kind: str | None = None
    tool_name: str | None = None
    server_name: str | None = None
    is_error: bool | None = None


class KeptEvent(msgspec.Struct, omit_defaults=True):
    task_key: str
    micros: int
    status: str | None = None
    reason: str | None = None
    usage: Tokens | None = None
    tool_use_tokens: int | None = None
    invocations: list[Tokens] | None = None
    usage_details: list[Detail] | None = None


class EventPage(NamedTuple):
    events: list[KeptEvent]
    tool_steps: list[ToolStep]
    rejects: list[Reject]
    next_token: str | None
    # Of all events, kept or not: a page of nothing but content is not the end.
    event_count: int
    # The time of the last event, or 0.
    last_micros: int


class _Reply(Message):
    events: list[Event] | None = None
    next_page_token: str | None = None
    # A reply that is no page has it, and so fails to decode.
    error: None = None


_decode_reply = msgspec.json.Decoder(_Reply, strict=False).decode


def read_event_page(body: bytes, task_key: str) -> EventPage:
    """Decodes the page in one step and, only if anything in it is amiss, again an event at a time."""
    try:
        reply = _decode_reply(body)
        return _page(reply.events or [], task_key, reply.next_page_token or None)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return _read_one_by_one(body, task_key)


def _read_one_by_one(body: bytes, task_key: str) -> EventPage:
    records, token = split_page(body, "events")
    events, rejects = [], []
    for record in records:
        try:
            event = msgspec.convert(record, Event, strict=False)
            msgspec.json.encode(_page([event], task_key, None))  # Refuses text that could not be written.
            events.append(event)
        except (ValueError, msgspec.ValidationError) as error:
            rejects.append(Reject(task_key, f"Event: {reason_for(error)}", hash(repr(record))))
    return _page(events, task_key, token)._replace(rejects=rejects, event_count=len(records))


def _page(events: list[Event], task_key: str, token: str | None) -> EventPage:
    kept = [_keep(event, task_key) for event in events if event.status_changed or event.step_usage]
    steps = [step for event in events if event.step or event.step_start for step in tool_steps_in(event, task_key)]
    times = [each.micros for each in kept] + [each.micros for each in steps]
    if times and not 0 < min(times) <= max(times) <= LAST_MICROSECOND:
        raise ValueError("Expected a time - at `$.timestampMicros`")
    return EventPage(kept, steps, [], token, len(events), (events[-1].timestamp_micros or 0) if events else 0)


def _keep(event: Event, task_key: str) -> KeptEvent:
    kept = KeptEvent(task_key, event.timestamp_micros or 0)
    if change := event.status_changed:
        kept.status = change.task_status
        kept.reason = change.status_detail.reason if change.status_detail else None
    if usage := event.step_usage:
        kept.usage, invocations, kept.usage_details = read_usage(usage)
        kept.invocations = invocations or None
        kept.tool_use_tokens = usage.total_tool_use_tokens or 0
    return kept


def tool_steps_in(event: Event, task_key: str) -> list[ToolStep]:
    micros, found = event.timestamp_micros or 0, []
    for step in (event.step, event.step_start.step if event.step_start else None):
        if step and step.tool_call:
            found.append(_call(step.tool_call, task_key, micros))
        if step and step.tool_result and step.tool_result.call_id:
            found.append(_result(step.tool_result, task_key, micros))
    return found


def _call(call: ToolCall, task_key: str, micros: int) -> ToolStep:
    kind = next((kind for field, kind in KINDS.items() if getattr(call, field)), "unknown")
    named = call.function_call or call.mcp_server_tool_call
    server_name = call.mcp_server_tool_call.server_name if call.mcp_server_tool_call else None
    # A call without an id is still a call, and must not be merged with the next such one.
    digest = digest_of((call.id or f"at {micros}").encode())
    return ToolStep(task_key, micros, digest, kind, (named.name if named else None) or None, server_name or None)


def _result(result: ToolResult, task_key: str, micros: int) -> ToolStep:
    verdict = next(filter(None, msgspec.structs.astuple(result)[1:]), None)
    # ProtoJSON leaves out false.
    return ToolStep(
        task_key, micros, digest_of((result.call_id or "").encode()), is_error=verdict and bool(verdict.is_error)
    )
