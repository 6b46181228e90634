-- One row per month, cause, group and task that is adjusted on the statement of $month. A new rate can adjust every task,
-- so past the thousand largest rows the tasks are not named.
with lines as (
    select usage_month, cause, task_key as adjusted_key, tokens, cost_usd, unnest(by_group)
    from lines_with_groups('statement_lines', $by)
    where line = 'adjustment' and is_chosen
),

by_task as (
    select
        usage_month, cause, struct_pack(*columns(key_columns($by))) as by_group, adjusted_key as task_key,
        sum(tokens) as tokens,
        sum(cost_usd) as cost_usd
    from lines
    group by all
),

named as (
    select * replace (
        if(row_number() over (order by abs(cost_usd) desc nulls last, task_key, by_group) <= 1000, task_key, null) as task_key
    )
    from by_task
    where tokens <> 0 or cost_usd <> 0
),

sums as (
    select usage_month, cause, by_group, task_key, sum(tokens)::bigint as tokens, sum(cost_usd) as cost_usd
    from named
    group by all
)

select sums.*, title, whole_cents(cost_usd, all_adjustments, true, (usage_month, cause, by_group, task_key)) as amount
from sums
cross join sheet_totals
left join tasks using (task_key)
where tokens <> 0 or cost_usd <> 0
order by usage_month, cause, task_key is null, cost_usd desc nulls last, task_key, by_group
