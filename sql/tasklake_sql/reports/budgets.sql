-- One row per task with a limit: its use of each, whether it ever ran out, and whether it is close.
with limited as not materialized (
    from tasks
    where coalesce(token_limit, tool_call_limit, wall_clock_limit_seconds) is not null
        and ($is_cut_at_dates or is_in_range(created_at))
        and is_chosen(task_key)
),

clocks as (
    select
        task_key,
        bool_or(history.status = 'UNOBSERVED') as has_unobserved,
        bool_and(is_exact) as is_exact,
        sum(if(
            history.status in ('WORKING', 'REQUIRES_ACTION'),
            epoch_us(coalesce(ended_at, watched_until)) - epoch_us(history.started_at),
            0
        )) / 1e6 as seconds
    from status_history as history
    semi join (from limited where wall_clock_limit_seconds is not null) using (task_key)
    left join current_stays using (task_key)
    group by task_key
),

exhaustions as (
    select task_key, min(started_at) as ran_out_at
    from status_history
    where reason = 'BUDGET_EXHAUSTED'
    group by task_key
),

used as (
    select
        limited.*,
        ran_out_at,
        -- The dashboard needs the sums for its shares, and hides them itself.
        $team_label is not null and not $is_cut_at_dates and task_key in (from shared_subtrees) as is_hidden,
        -- A task that was never seen working, between two looks that may have missed it, has not used 0 seconds.
        if(has_unobserved or (seconds = 0 and not is_exact), null, seconds) as wall_clock_seconds,
        if(wall_clock_seconds is null, null, is_exact) as is_wall_clock_exact,
        tokens_spent / nullif(token_limit, 0) as token_share,
        tool_calls_spent / nullif(tool_call_limit, 0) as tool_call_share,
        wall_clock_seconds / nullif(wall_clock_limit_seconds, 0) as wall_clock_share,
        greatest(token_share, tool_call_share, wall_clock_share) as highest_share
    from limited
    left join clocks using (task_key)
    left join exhaustions using (task_key)
)

select
    task_key,
    task_id,
    title,
    agent,
    status,
    token_limit,
    if(is_hidden, null, tokens_spent) as tokens_spent,
    token_share,
    tool_call_limit,
    if(is_hidden, null, tool_calls_spent) as tool_calls_spent,
    tool_call_share,
    wall_clock_limit_seconds,
    wall_clock_seconds,
    wall_clock_share,
    is_wall_clock_exact,
    highest_share,
    ran_out_at is not null
    or coalesce(status_reason = 'BUDGET_EXHAUSTED' or token_share >= 1 or tool_call_share >= 1, false)
    or coalesce(wall_clock_share >= 1 and is_wall_clock_exact, false) as has_run_out,
    ran_out_at,
    not is_terminal(status) and deleted_at is null
    and status_reason is distinct from 'BUDGET_EXHAUSTED' and coalesce(highest_share >= 0.8, false) as is_close
from used
order by has_run_out or is_close desc, highest_share desc nulls last, task_key
