-- One row per row of task_spend in a run or a template that `jobs` counts.
select *
from task_spend
where not is_narrowed() or task_key in (
    select task_key
    from task_facts
    where is_narrowed() and coalesce(run_key, task_key) in (select task_key from chosen_runs where not is_previous)
)
