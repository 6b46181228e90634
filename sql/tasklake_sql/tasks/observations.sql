-- One row per task: how the lake came to know it.
with readings as (
    select task_key, coalesce(field_set, 1) as field_set, max(if(state = 'finished', 'infinity', observed_at)) as read_at
    from log_cursors
    where state in ('open', 'finished')
    group by all
),

versions as materialized (
    select
        task_key,
        coalesce(task.status, 'STATUS_UNSPECIFIED') as status,
        task.statusUpdateTime as status_updated_at,
        task.budgetConsumptionDetail is not null as has_ledger,
        run_number
    from current_versions
),

read_tasks as (
    select task_key, max(field_set) as event_field_set
    from readings
    inner join versions using (task_key)
    -- The Date header is cut to the second.
    where (read_at >= plus_seconds(status_updated_at, -1)) is not false
    group by task_key
)

select
    task_key,
    status,
    deleted_at is not null as is_deleted,
    has_ledger,
    run_number,
    first_observed_at,
    coalesce(scopes, []) as scopes,
    event_field_set
from versions
left join task_presence using (task_key)
left join read_tasks using (task_key)
