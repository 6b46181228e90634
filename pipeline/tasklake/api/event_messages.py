"""The fields of an event that tasklake reads. Nothing else is asked for, and decoding drops whatever else arrives.

A field that is added here reaches finished tasks only if `lake/migration.py` has their events read again.
"""

from tasklake.api.messages import Count, Message, Present, SmallCount


class ModalityTokens(Message):
    modality: str | None = None
    tokens: SmallCount | None = None


class Invocation(Message):
    prompt_tokens_details: list[ModalityTokens] | None = None
    cache_tokens_details: list[ModalityTokens] | None = None
    candidates_tokens_details: list[ModalityTokens] | None = None
    thoughts_tokens_details: list[ModalityTokens] | None = None


class Grounding(Message):
    type: str | None = None
    count: SmallCount | None = None
    search_query_count: SmallCount | None = None


class Compaction(Message):
    input_token_count: SmallCount | None = None
    output_token_count: SmallCount | None = None


class BillableUsage(Message):
    total_input_tokens: SmallCount | None = None
    total_cached_tokens: SmallCount | None = None
    total_output_tokens: SmallCount | None = None
    total_thought_tokens: SmallCount | None = None
    total_tokens: SmallCount | None = None


class Usage(Message):
    total_input_tokens: Count | None = None
    total_cached_tokens: Count | None = None
    total_output_tokens: Count | None = None
    total_thought_tokens: Count | None = None
    total_tool_use_tokens: Count | None = None
    input_tokens_by_modality: list[ModalityTokens] | None = None
    cached_tokens_by_modality: list[ModalityTokens] | None = None
    output_tokens_by_modality: list[ModalityTokens] | None = None
    tool_use_tokens_by_modality: list[ModalityTokens] | None = None
    model_invocation_token_counts: list[Invocation] | None = None
    # The same invocations less grounding's tokens, so it is never added to them.
    non_grounding_model_invocation_token_counts: list[Invocation] | None = None
    aux_model_invocation_token_counts: list[Invocation] | None = None
    compaction_usage_metadata: Compaction | None = None
    billable_usage: BillableUsage | None = None
    grounding_tool_count: list[Grounding] | None = None


class FunctionCall(Message):
    name: str | None = None


class McpCall(Message):
    name: str | None = None
    server_name: str | None = None


# A mask can't ask for a message without any of its fields. These ask for a harmless one, and none is kept.
class CodeLanguage(Message):
    language: str | None = None


class CodeCall(Message):
    arguments: CodeLanguage | None = None


class SearchCall(Message):
    search_type: str | None = None


class RetrievalCall(Message):
    retrieval_type: str | None = None


class ToolCall(Message):
    id: str | None = None
    function_call: FunctionCall | None = None
    mcp_server_tool_call: McpCall | None = None
    code_execution_call: CodeCall | None = None
    google_search_call: SearchCall | None = None
    retrieval_call: RetrievalCall | None = None
    google_maps_call: Present | None = None
    url_context_call: Present | None = None
    file_search_call: Present | None = None
    tool_search_call: Present | None = None
    processing_call: Present | None = None


class Verdict(Message):
    is_error: bool | None = None


class ToolResult(Message):
    """Only the kinds of result that say whether the call failed."""

    call_id: str | None = None
    function_result: Verdict | None = None
    code_execution_result: Verdict | None = None
    google_search_result: Verdict | None = None
    retrieval_result: Verdict | None = None
    url_context_result: Verdict | None = None


class Step(Message):
    tool_call: ToolCall | None = None
    tool_result: ToolResult | None = None


class StepStart(Message):
    step: Step | None = None


class StatusReason(Message):
    reason: str | None = None


class StatusChanged(Message):
    task_status: str | None = None
    status_detail: StatusReason | None = None


class Event(Message):
    timestamp_micros: Count | None = None
    status_changed: StatusChanged | None = None
    # `stepStop` is left out on purpose: it repeats this call, and adds a running total.
    step_usage: Usage | None = None
    step: Step | None = None
    # A streamed tool step is complete here, so `stepDelta` is not needed.
    step_start: StepStart | None = None
