-- One row per model call, as it was last read.
with logged_calls as (
    from log_events as events
    anti join (select task_key, occurred_at, run_number from log_events where is_reread) as later
        on later.task_key = events.task_key and later.occurred_at = events.occurred_at and later.run_number > events.run_number
    where input_tokens is not null
),

calls as (
    select
        *,
        -- Listed invocations are what is billed, so their modalities come before those of the whole call.
        if(invocations is null, 'call', 'invocation') as billed_source,
        details_sum(usage_details, 'grounding', ['count'], ['GOOGLE_SEARCH']) as search_count,
        details_sum(usage_details, 'grounding', ['queries'], ['GOOGLE_SEARCH']) as search_queries,
        details_sum(usage_details, 'grounding', ['count'], ['GOOGLE_MAPS']) as maps_count,
        details_sum(usage_details, 'grounding', ['queries'], ['GOOGLE_MAPS']) as maps_queries,
        details_sum(usage_details, 'grounding', ['count'], null) - search_count - maps_count as other_count,
        details_sum(usage_details, 'grounding', ['queries'], null) - search_queries - maps_queries as other_queries
    from logged_calls
)

select
    task_key,
    occurred_at as called_at,
    input_tokens,
    cached_tokens,
    output_tokens as response_tokens,
    thought_tokens,
    tool_use_tokens,
    invocations,
    details_sum(usage_details, billed_source, ['input'], ['AUDIO']) as audio_input_tokens,
    details_sum(usage_details, billed_source, ['cached'], ['AUDIO']) as audio_cached_tokens,
    details_sum(usage_details, billed_source, ['output'], ['IMAGE', 'AUDIO', 'VIDEO']) as media_output_tokens,
    -- Queries with no count still come from one grounded prompt.
    greatest(search_count, sign(search_queries)) as search_prompts,
    search_queries,
    greatest(maps_count, sign(maps_queries)) as maps_prompts,
    maps_queries,
    greatest(other_count, sign(other_queries)) as other_grounding_count,
    details_sum(usage_details, 'auxiliary', ['input', 'output', 'thought'], null) as auxiliary_tokens,
    details_sum(usage_details, 'compaction', ['input', 'output'], null) as compaction_tokens,
    coalesce(
        nullif(details_sum(usage_details, 'billable', ['input', 'output', 'thought'], null), 0),
        nullif(details_sum(usage_details, 'billable', ['total'], null), 0)
    ) as billable_tokens,
    usage_details,
    greatest(
        details_sum(usage_details, 'grounding', ['count'], ['RETRIEVAL']),
        sign(details_sum(usage_details, 'grounding', ['queries'], ['RETRIEVAL']))
    ) as retrieval_prompts
from calls
