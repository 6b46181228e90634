-- One row per billed invocation of a model call. A call that lists none is one.
-- It is read once, so a copy would only take memory.
--: materialize = false
with compared as (
    select
        task_key,
        called_at,
        billable_tokens,
        billable_tokens - coalesce(
            list_sum([each.input_tokens + each.output_tokens + each.thought_tokens for each in invocations]),
            input_tokens + response_tokens + thought_tokens
        ) as extra_tokens
    from model_calls
    where billable_tokens is not null
),

-- billableUsage is accumulated. Where it only adds this call to the figure before, nothing is extra.
extra_billable as (
    select task_key, called_at, extra_tokens::bigint as extra_tokens
    from compared
    where task_key in (select task_key from compared where extra_tokens > 0)
    qualify extra_tokens > 0
        and extra_tokens is distinct from lag(billable_tokens) over (partition by task_key order by called_at)
),

invoked as (
    select
        id,
        model_calls.*,
        extra_tokens,
        coalesce(invocations, [struct_pack(input_tokens, cached_tokens, output_tokens := response_tokens, thought_tokens)]) as billed,
        unnest(billed) as invocation,
        unnest(range(len(billed))) as entry_number
    from model_calls
    inner join tree_members using (task_key)
    left join extra_billable using (task_key, called_at)
),

placed as (
    select
        *,
        -- What belongs to the whole call stands on its first invocation.
        (entry_number = 0)::int as once,
        list_filter(usage_details, lambda detail: coalesce(detail.invocation, 0) = entry_number) as own_details,
        if(invocations is null, 'call', 'invocation') as billed_source
    from invoked
)

select
    placed.id,
    called_at as spent_at,
    entry_number,
    once * (input_tokens - cached_tokens + response_tokens + thought_tokens) as tokens,
    invocation.input_tokens,
    invocation.cached_tokens,
    invocation.output_tokens + invocation.thought_tokens as output_tokens,
    once * tool_use_tokens as tool_use_tokens,
    details_sum(own_details, billed_source, ['input'], ['AUDIO']) as audio_input_tokens,
    details_sum(own_details, billed_source, ['cached'], ['AUDIO']) as audio_cached_tokens,
    details_sum(own_details, billed_source, ['output'], ['IMAGE', 'AUDIO', 'VIDEO']) as media_output_tokens,
    once * search_prompts as search_prompts,
    once * search_queries as search_queries,
    once * maps_prompts as maps_prompts,
    once * maps_queries as maps_queries,
    once * retrieval_prompts as retrieval_prompts,
    once * other_grounding_count as other_grounding_count,
    once * auxiliary_tokens as auxiliary_tokens,
    once * compaction_tokens as compaction_tokens,
    if(usage_details is null, null, once * coalesce(extra_tokens, 0)) as extra_billable_tokens,
    lag(called_at) over in_order as previous_prompt_at,
    -- A cache holds the start of a prompt, so what was cached already lies within the previous prompt's size.
    if(
        seconds_between(previous_prompt_at, called_at) <= 300,
        greatest(least(invocation.input_tokens, lag(invocation.input_tokens) over in_order) - invocation.cached_tokens, 0),
        0
    ) as cacheable_tokens,
    case
        when called_at > loop_started_at then true
        when streaks.id is null and task_key not in (from unseen_tool_users) then false
    end as is_in_retry_loop
from placed
left join (from error_streaks where doubt_started_at is not null) as streaks
    on streaks.id = placed.id and called_at > doubt_started_at and called_at < streaks.ended_at
window in_order as (partition by placed.id order by called_at, entry_number)
