-- One row per task, quarter of an hour and kind of model call: their sum. An estimate stays a row of its own.
-- Calls are of one kind if only their tokens differ, so that the sum costs exactly what they do on any model. Every rate
-- begins on a quarter of an hour.
--: materialize = false
with tiers as (
    -- Google's bill tells long prompts apart, whatever the rates do.
    select list(distinct size) as starts, min(size) as first_start
    from (
        select min_input_tokens as size from price_list where min_input_tokens > 0
        union all
        select max_input_tokens + 1 from price_list where max_input_tokens < 9223372036854775807
        union all
        select 200001
    )
),

calls as (
    select
        entries.*,
        periods.position as agent_period,
        if(input_tokens >= first_start, len(list_filter(starts, lambda size: input_tokens >= size)), 0) as tier
    from unsummed_entries as entries
    cross join tiers
    left join agents as periods
        on periods.agent_key = model_agent_key and spent_at >= started_at and spent_at < coalesce(ended_at, 'infinity')
    where is_metered
)

select
    task_key, root_key, goal_task_key, project, agent, model, status, location, model_agent_key,
    is_metered, is_backlog, is_model_uncertain, is_deferred, is_in_retry_loop,
    min(spent_at) as spent_at,
    min((spent_at, entry_number))[2] as entry_number,
    count(*) as entry_count,
    max(input_tokens) as most_prompt_tokens,
    sum(columns(['tokens', 'input_tokens', 'cached_tokens', 'output_tokens', 'tool_use_tokens', 'cacheable_tokens']))::bigint,
    sum(columns(['audio_input_tokens', 'audio_cached_tokens', 'media_output_tokens']))::bigint,
    sum(columns(['search_prompts', 'search_queries', 'maps_prompts', 'maps_queries', 'other_grounding_count']))::bigint,
    sum(columns(['auxiliary_tokens', 'compaction_tokens', 'extra_billable_tokens', 'retrieval_prompts']))::bigint
from calls
group by
    task_key, root_key, goal_task_key, project, agent, model, status, location, model_agent_key,
    is_metered, is_backlog, is_model_uncertain, is_deferred, is_in_retry_loop,
    quarter_of(spent_at), agent_period, tier,
    audio_input_tokens > 0, search_prompts > 0, search_queries > 0, maps_prompts > 0, maps_queries > 0

union all by name

select * from unsummed_entries where is_metered is not true
