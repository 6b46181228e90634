-- One row per change in a twin task's own tokens. Each key has followed the same total, so the changes are the steps
-- from one sighting of that total to the next, under either key.
with totals as (
    select *, sum(tokens) over (partition by task_key order by run_number) as total
    from log_spend_changes
    inner join twin_tasks using (task_key)
),

sightings as (
    from totals qualify row_number() over (partition by new_key, run_number order by total desc) = 1
)

select
    new_key as task_key,
    run_number,
    observed_at,
    total - coalesce(lag(total) over in_time, 0) as tokens,
    is_backlog and row_number() over in_time = 1 as is_backlog
from sightings
window in_time as (partition by new_key order by observed_at, run_number)
qualify total is distinct from lag(total) over in_time
