"""Reducing a page of task events to status changes and token counts, in memory."""

from typing import NamedTuple

import msgspec

from tasklake.api.messages import Event, Invocation, ModalityTokens, Usage
from tasklake.api.tasks import Reject, reason_for, split_page

LAST_MICROSECOND = 253_402_300_799_999_999  # The end of the year 9999, as for any protobuf Timestamp.
MAX_CALL_TOKENS = 2**60  # So that the parts of a call add up within 64 bits.


class Tokens(msgspec.Struct):
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    thought_tokens: int


class KeptEvent(msgspec.Struct, omit_defaults=True):
    task_key: str
    micros: int
    status: str | None = None
    reason: str | None = None
    usage: Tokens | None = None
    tool_use_tokens: int | None = None
    invocations: list[Tokens] | None = None


class EventPage(NamedTuple):
    events: list[KeptEvent]
    rejects: list[Reject]
    next_token: str | None
    # Of all events, kept or not: a page of nothing but content is not the end.
    event_count: int


def read_event_page(body: bytes, task_key: str) -> EventPage:
    records, token = split_page(body, "events")
    events, rejects = [], []
    for record in records:
        try:
            event = msgspec.convert(record, Event, strict=False)
            if event.status_changed or event.step_usage:
                events.append(_keep(event, task_key))
        except (ValueError, msgspec.ValidationError) as error:
            rejects.append(Reject(task_key, f"Event: {reason_for(error)}", hash(repr(record))))
    return EventPage(events, rejects, token, len(records))


def _keep(event: Event, task_key: str) -> KeptEvent:
    if not event.timestamp_micros or event.timestamp_micros > LAST_MICROSECOND:
        raise ValueError("Expected a time - at `$.timestampMicros`")
    kept = KeptEvent(task_key, event.timestamp_micros)
    if change := event.status_changed:
        kept.status = change.task_status
        kept.reason = change.status_detail.reason if change.status_detail else None
    if usage := event.step_usage:
        invocations = [_invocation(each) for each in usage.model_invocation_token_counts or ()]
        kept.invocations = [each for each in invocations if any(msgspec.structs.astuple(each))] or None
        kept.usage = _totals(usage, invocations)
        kept.tool_use_tokens = usage.total_tool_use_tokens or 0
    msgspec.json.encode(kept)  # Refuses text that could not be written.
    return kept


def _totals(usage: Usage, invocations: list[Tokens]) -> Tokens:
    counts = [
        usage.total_input_tokens or 0,
        usage.total_cached_tokens or 0,
        usage.total_output_tokens or 0,
        usage.total_thought_tokens or 0,
    ]
    if invocations and not any(counts):
        counts = [sum(column) for column in zip(*map(msgspec.structs.astuple, invocations), strict=True)]
    return _checked(Tokens(*counts))


def _invocation(invocation: Invocation) -> Tokens:
    return _checked(
        Tokens(
            _sum(invocation.prompt_tokens_details),
            _sum(invocation.cache_tokens_details),
            _sum(invocation.candidates_tokens_details),
            _sum(invocation.thoughts_tokens_details),
        )
    )


def _sum(modalities: list[ModalityTokens] | None) -> int:
    return sum(modality.tokens or 0 for modality in modalities or ())


def _checked(tokens: Tokens) -> Tokens:
    if tokens.cached_tokens > tokens.input_tokens:
        raise ValueError("Expected no more cached tokens than input tokens - at `$.stepUsage`")
    if max(msgspec.structs.astuple(tokens)) > MAX_CALL_TOKENS:
        raise ValueError("Expected counts below 2^60 - at `$.stepUsage`")
    return tokens
