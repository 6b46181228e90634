-- One row per task whose limit has run out and has not been raised, and per task that has waited for input longer than
-- max_wait, as far as an export has vouched for it. Trouble of over 30 days ago is no news.
--: materialize = true
with states as (
    select
        *,
        coalesce(status_updated_at, updated_at, created_at) as status_since,
        if(tokens_spent >= nullif(token_limit, 0), token_limit, null) as used_tokens,
        if(tool_calls_spent >= nullif(tool_call_limit, 0), tool_call_limit, null) as used_tool_calls
    from (
        select
            task_key, status, status_reason, status_updated_at, updated_at, created_at,
            tokens_spent, token_limit, tool_calls_spent, tool_call_limit, wall_clock_limit_seconds
        from tasks
        anti join retired_tasks using (task_key)
        where deleted_at is null and is_template is not true and (
            status = 'REQUIRES_ACTION' or status_reason = 'BUDGET_EXHAUSTED'
            or tokens_spent >= token_limit or tool_calls_spent >= tool_call_limit
        )
    )
    cross join alert_clock
    cross join alert_limits
),

run_out as (
    select
        'task_budget' as rule, task_key, status, used_tokens, used_tool_calls,
        -- It moves when any limit is raised.
        coalesce(token_limit, 0)::double + coalesce(tool_call_limit, 0) + coalesce(wall_clock_limit_seconds, 0) as ceiling
    from states
    where (used_tokens is not null or used_tool_calls is not null or status_reason = 'BUDGET_EXHAUSTED') and case
        when is_terminal(status) then status_since > recent_since
        else status = 'WORKING' or seconds_between(status_since, as_of) <= 30 * 86400
    end
),

waiting as (
    select 'waiting' as rule, task_key, status_since as period, seconds_between(status_since, max(watched_until)) as waited_seconds
    from (
        select task_key, status_since, max_wait_seconds, unnest(scopes) as scope
        from states
        inner join (select task_key, scopes from observations) using (task_key)
        where status = 'REQUIRES_ACTION' and seconds_between(status_since, as_of) - max_wait_seconds between 0 and 30 * 86400
    )
    inner join scope_freshness using (scope)
    group by task_key, status_since, max_wait_seconds
    having waited_seconds > max_wait_seconds
)

from run_out union all by name from waiting
