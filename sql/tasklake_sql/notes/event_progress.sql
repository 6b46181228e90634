-- One row: how far the reading of events has come in the whole lake.
with refused as (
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
    if(share is null, null, least(greatest(share, 0), 1)) as metered_share,
    if(is_reading, unread_count, null) as unread_task_count,
    -- Before any pace is known, a task is taken as one request at the default of --max-rpm.
    unread_task_count * coalesce(seconds_per_task, 60 / 300) as seconds_left,
    if(seconds_left > 0, event_outlook.request_limit, null) as request_limit,
    if(
        seconds_left > 0 and event_outlook.request_limit > poll_count,
        ceil(unread_task_count / (event_outlook.request_limit - poll_count)),
        null
    )::bigint as exports_left,
    (select count(*) from refused) as refused_task_count
from event_outlook, spend, working, (select count(*) as unread_count from unread_tasks)
