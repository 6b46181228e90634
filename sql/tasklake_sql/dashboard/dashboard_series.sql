-- One row per group of one dimension, dearest first: its sums, and its cost in each period. Past the dearest groups,
-- the rest are one.
--: [parameters]
--: most_groups = { type = "bigint", meaning = "How many groups keep their name." }
--: dimension = { type = "varchar", meaning = "One of the page's dimensions.", default = "model" }
with named as (
    select by_group.period, by_group[group_columns([$dimension])[1]]::varchar as name, * exclude (by_group)
    from dashboard_sums
    where is_counted
),

leaders as (
    select
        name,
        row_number() over (order by sum(cost_usd) desc nulls last, sum(tokens) desc, name) as rank,
        count(*) over () as group_count
    from named
    group by name
    qualify rank <= $most_groups + 1
),

periods as (
    select
        coalesce(rank, $most_groups + 1) as place,
        period,
        sum(tokens) as tokens,
        sum(cost_usd) as cost_usd,
        sum(estimated_usd) as estimated_usd,
        sum(unpriced_tokens) as unpriced_tokens
    from named
    left join leaders on leaders.name is not distinct from named.name
    group by place, period
)

select
    name,
    if(rank > $most_groups, group_count - $most_groups, 1) as group_count,
    sum(tokens) as tokens,
    sum(cost_usd) as cost_usd,
    sum(estimated_usd) as estimated_usd,
    sum(unpriced_tokens) as unpriced_tokens,
    list(periods order by period) as periods
from periods
inner join leaders on rank = place
group by rank, name, leaders.group_count
order by rank
