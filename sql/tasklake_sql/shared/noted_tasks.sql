-- One row per task that a report's notes speak of. `covers` says what the report's dates choose.
with goal_trees as (
    select root_key from task_spend semi join chosen_goals using (task_key) where getvariable('covers') = 'goals'
)

select task_key, depth, spend_source, subtree_tokens
from task_spend
where not is_narrowed() or case getvariable('covers')
    when 'goals' then root_key in (from goal_trees where is_narrowed())
    else (not has_task_filter() or task_key in (from chosen_tasks)) and (
        getvariable('covers') <> 'trees' or not has_dates()
        or root_key in (select root_key from chosen_trees where getvariable('covers') = 'trees' and has_dates())
    )
end
