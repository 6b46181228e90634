-- One row per month, kind of line and group of --by. Usage comes before adjustments, and the dearest group first.
with sums as (
    select
        month, line, usage_month, cause, by_group, is_closed, allocate,
        sum(tokens)::bigint as tokens,
        sum(cost_usd) as cost_usd,
        sum(unpriced_tokens)::bigint as unpriced_tokens,
        sum(estimated_usd) as estimated_usd
    from statement_rows
    where is_chosen
    group by all
),

lines as (
    from sums where line = 'usage' or tokens <> 0 or cost_usd <> 0 or unpriced_tokens <> 0 or estimated_usd <> 0
),

-- A group's share of a month by now, less its share as of the statement before.
shares as (
    select
        month, usage_month, by_group,
        sum(allocated_usd) - coalesce(lag(sum(allocated_usd)) over (partition by usage_month, by_group order by month), 0)
            as allocated_usd
    from owed_costs
    where is_chosen and $is_shared and allocate is not null
    group by month, usage_month, by_group
    qualify month in (select month from statement_rows)
),

-- A share stands on its group's first line about that month, or on a line of its own where the group has none.
allocated as (
    select * replace (
        coalesce(line, 'adjustment') as line,
        if(line is null, 'allocation', cause) as cause,
        coalesce(is_closed, month in (select month from standing_closes)) as is_closed,
        coalesce(tokens, 0) as tokens,
        if(line is null, 0, cost_usd) as cost_usd,
        coalesce(unpriced_tokens, 0) as unpriced_tokens,
        if(row_number() over of_group = 1, coalesce(sum(allocated_usd) over of_group, 0), 0) as allocated_usd
    )
    from (from lines where $is_shared and allocate is not null union all by name from shares where allocated_usd <> 0)
    window of_group as (
        partition by month, usage_month, by_group order by line nulls last, cause
        rows between unbounded preceding and unbounded following
    )
    qualify line is not null or row_number() over of_group = 1
)

select
    line, usage_month, unnest(by_group), tokens, cost_usd, is_closed, cause, month, unpriced_tokens, estimated_usd,
    allocated_usd
from (from lines where not $is_shared or allocate is null union all by name from allocated)
order by
    month, line desc, usage_month, cause, period_in(by_group, dimensions_or(['model'])), cost_usd desc nulls last,
    tokens desc, by_group
