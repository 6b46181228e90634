-- One row per task whose budget ran out within the dates, held it up within them, or was close as they ended, with its
-- use up to their end. Those that can still run come first.
--: materialize = true
with high as materialized (
    select * exclude (task_id, title, agent) from budgets where has_run_out or highest_share >= 0.8
),

stops as (
    select task_key, max(started_at) as stopped_at
    from status_history
    where reason = 'BUDGET_EXHAUSTED'
        and coalesce(started_at < $until, true)
        and coalesce(if(is_terminal(status), started_at >= $since, ended_at > $since), true)
    group by task_key
),

lives as (
    select task_key, least(if(is_terminal(status), status_updated_at, null), deleted_at) as ended_at
    from tasks
    semi join high using (task_key)
    where not lived_outside_dates(tasks)
),

-- A budget counts what the subtasks use too. All of this is empty, and so free, where the dates have no end.
members as materialized (
    select tops.task_key as top_key, below.task_key
    from (from task_spend semi join high using (task_key) where $until is not null) as tops
    inner join task_spend as below using (root_key)
    where below.tree_position - tops.tree_position between 0 and tops.subtree_size - 1
),

later_spend as (
    select top_key as task_key, sum(tokens)::bigint as later_tokens
    from priced_sums inner join members using (task_key) where spent_at >= $until group by top_key
),

later_calls as (
    select top_key as task_key, count(*) filter (where called_at >= $until) as later_count
    from tool_calls inner join members using (task_key) group by top_key
),

clocks as (
    select task_key, sum(seconds_between(started_at, least(ended_at, $until))) filter (where started_at < $until) as seconds
    from status_history
    semi join high using (task_key)
    where $until is not null and status in ('WORKING', 'REQUIRES_ACTION')
    group by task_key
),

used as (
    select high.* replace (
        tokens_spent - coalesce(later_tokens, 0) as tokens_spent,
        -- A ledger does not say when its tool calls were made.
        tool_calls_spent - coalesce(later_count, if(later_tokens is null, 0, null)) as tool_calls_spent,
        if(seconds < wall_clock_seconds, seconds, wall_clock_seconds) as wall_clock_seconds
    )
    from high
    left join later_spend using (task_key)
    left join later_calls using (task_key)
    left join clocks using (task_key)
),

shares as (
    select
        * replace (
            tokens_spent / nullif(token_limit, 0) as token_share,
            tool_calls_spent / nullif(tool_call_limit, 0) as tool_call_share,
            wall_clock_seconds / nullif(wall_clock_limit_seconds, 0) as wall_clock_share
        ),
        tool_call_share as latest_tool_call_share
    from used
)

select
    shares.*,
    task_key in (from shared_subtrees) as is_shared,
    stopped_at,
    greatest(token_share, coalesce(tool_call_share, latest_tool_call_share), wall_clock_share) as share,
    -- Where no status says when it ran out, the use tells. One that ran out at other dates may have been raised.
    stopped_at is not null or (has_run_out and ran_out_at is null and coalesce(share >= 1 or highest_share < 1, true)) as is_used_up,
    count(*) over () as row_count
from shares
left join stops using (task_key)
left join lives using (task_key)
where stopped_at is not null or (lives.task_key is not null and (
    is_used_up or (share >= 0.8 and (is_close or coalesce(lives.ended_at >= $until or ran_out_at >= $until, false)))
))
order by is_terminal(status), share desc nulls last, task_key
