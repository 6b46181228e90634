-- One row per payer, group, month and cause that is adjusted on the statement of $month, with its largest tasks.
with by_task as (
    select payer, by_group, usage_month, cause, task_key, sum(cost_usd) as cost_usd
    from lines_with_groups('statement_lines', $by) as lines
    where line = 'adjustment' and is_chosen
    group by all
    having sum(tokens) <> 0 or sum(lines.cost_usd) <> 0
),

largest as (
    select *, count(*) over correction as task_count
    from by_task
    window correction as (partition by payer, by_group, usage_month, cause)
    qualify row_number() over (correction order by abs(cost_usd) desc nulls last, task_key) <= 3
)

select
    payer, by_group, usage_month, cause, task_count,
    list({'task_id': last_segment(task_key), 'title': title} order by abs(cost_usd) desc nulls last, task_key) as tasks
from largest
left join tasks using (task_key)
group by all
order by all
