-- One row: the backlog that is counted but may be older than its dates or its period, and that which is dated after
-- the dates but may belong in them. Other backlog lies between two edges, and so is in its right place.
--: [parameters]
--: is_by_period = { type = "boolean", meaning = "Whether the report cuts its spend into periods.", default = false }
with lives as (
    select
        is_in_range(spent_at) as is_counted,
        crosses($since) as began_before,
        crosses($until) as ended_after,
        if($is_by_period, quarter_of(backlog_since), null) as first_quarter,
        if($is_by_period, quarter_of(spent_at), null) as last_quarter,
        sum(tokens) as tokens
    from task_costs
    where is_backlog and ($since is null or spent_at >= $since) and is_spend_chosen(task_key, labels)
    group by all
)

select
    coalesce(sum(tokens) filter (
        where is_counted and (began_before or period_of(first_quarter) is distinct from period_of(last_quarter))
    ), 0) as backlog_tokens,
    coalesce(sum(tokens) filter (where ended_after), 0) as later_tokens
from lives
