-- One row per task: how the lake came to know it.
with readings as (
    select task_key, max(if(state = 'finished', 'infinity', observed_at)) as read_at
    from log_cursors
    where state in ('open', 'finished')
    group by task_key
)

select
    task_key,
    coalesce(task.status, 'STATUS_UNSPECIFIED') as status,
    deleted_at is not null as is_deleted,
    task.budgetConsumptionDetail is not null as has_ledger,
    run_number,
    first_observed_at,
    coalesce(scopes, []) as scopes,
    -- The Date header is cut to the second.
    read_at is not null and (read_at >= plus_seconds(task.statusUpdateTime, -1)) is not false as has_events
from current_versions
left join task_presence using (task_key)
left join readings using (task_key)
