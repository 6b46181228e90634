-- One row: how far the reading of events has come in the whole lake.
with streams as (
    select task_key, arg_max(state, run_number) as state
    from log_cursors
    where $has_older
    group by task_key
    having max(coalesce(field_set, 1)) filter (where state in ('open', 'finished', 'partial')) < current_field_set()
),

older as (
    select count(*) filter (where not is_lost) as reread_count, count(*) filter (where is_lost) as lost_count
    from (
        select is_deleted or state in ('unavailable', 'refused') as is_lost
        from streams
        inner join observations using (task_key)
        anti join unread_tasks using (task_key)
    )
),

refused as (
    select task_key
    from log_cursors
    where task_key in (select task_key from log_cursors where state = 'refused')
    group by task_key
    having arg_max(state, run_number) = 'refused'
),

spend as (
    select coalesce(sum(tokens) filter (where is_metered), 0) / nullif(sum(tokens), 0) as share from spend_entries
),

-- Each export first spends a request or more on every task that is working.
working as (
    select count(*) as poll_count from observations where is_working(status) and not is_deleted
)

select
    current_field_set()::bigint as field_set,
    if(share is null, null, least(greatest(share, 0), 1)) as metered_share,
    if(is_reading, unread_count, null) as unread_task_count,
    if(is_reading or has_older, reread_count, null) as reread_task_count,
    if(is_reading or has_older, lost_count, null) as lost_task_count,
    -- Before any pace is known, a task is taken as one request at the default of --max-rpm.
    (coalesce(unread_task_count, 0) + reread_task_count) * coalesce(seconds_per_task, 60 / 300) as seconds_left,
    if(seconds_left > 0, event_outlook.request_limit, null) as request_limit,
    if(
        seconds_left > 0 and event_outlook.request_limit > poll_count,
        ceil((unread_task_count + reread_task_count) / (event_outlook.request_limit - poll_count)),
        null
    )::bigint as exports_left,
    (select count(*) from refused) as refused_task_count
from event_outlook, older, spend, working, (select count(*) as unread_count from unread_tasks)
