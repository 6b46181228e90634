-- One row per model and basis among the entries that a report covers.
-- Each subquery repeats its condition, because DuckDB would otherwise work it out in a branch that is not taken.
select
    model,
    priced_as,
    price_source,
    is_assumed,
    basis,
    sum(tokens) as tokens
from priced_entries
where case getvariable('covers')
    when 'goals' then goal_task_key is not null and (not is_narrowed() or goal_task_key in (
        select task_key from chosen_goals where getvariable('covers') = 'goals' and is_narrowed()
    ))
    when 'trees' then not is_narrowed() or task_key in (
        select task_key from noted_tasks where getvariable('covers') = 'trees' and is_narrowed()
    )
    else is_in_range(spent_at) and (not has_task_filter() or task_key in (from chosen_tasks))
end
group by all
order by tokens desc, model, basis
