-- One row: the two periods of cost-changes, their totals, and how far the exports cover them.
with watched as (
    select max(watched_since) as watched_since, max(watched_until) as watched_until, count(*) as scope_count
    from scope_freshness
),

totals as (
    select
        -- No spend costs 0, and spend that is all unpriced has no known cost.
        if(bool_or(tokens <> 0), sum(cost_usd) filter (where cost_basis is not null), 0) as cost_usd,
        if(bool_or(previous_tokens <> 0), sum(previous_cost_usd) filter (where previous_cost_basis is not null), 0)
            as previous_cost_usd,
        sum(tokens + previous_tokens) as tokens,
        sum(unpriced_tokens + previous_unpriced_tokens) as unpriced_tokens
    from compared_groups
),

backlog as (
    select coalesce(sum(tokens), 0) as backlog_tokens
    from task_costs
    cross join compared_dates
    where is_backlog and spent_at < ended_at and is_spend_chosen(task_key, labels)
        and (crosses(previous_started_at) or crosses(started_at))
)

select * from compared_dates, watched, totals, backlog
