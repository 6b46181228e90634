-- One row per (status, statusUpdateTime) ever listed and per status event, marked where it begins a stay.
with coverage as (
    select task_key, max(if(state = 'finished', 'infinity', observed_at)) as events_until
    from log_cursors
    where state in ('open', 'finished')
    group by task_key
),

points as (
    select
        task_key,
        coalesce(status, 'STATUS_UNSPECIFIED') as status,
        reason,
        coalesce(status_updated_at, updated_at, observed_at) as started_at,
        if(status_updated_at is null, 'guess', 'listing') as source,
        -age as tiebreak
    from version_history

    union all

    select task_key, status, reason, occurred_at, 'event', -1e15::bigint
    from log_events
    where status is not null
)

select
    *,
    -- The same status with a later time means that the task left and came back unseen. That does not hold where
    -- events would have shown it, or where a listing only echoes an event a moment later.
    status is distinct from lag(status) over in_order or (
        source = 'listing'
        and (events_until is null or started_at > events_until)
        and seconds_between(lag(started_at) over in_order, started_at)
        > if(lag(source) over in_order = 'event', 5, 0)
    ) as begins_stay,
    row_number() over in_order as point_number
from points
left join coverage using (task_key)
window in_order as (partition by task_key order by started_at, tiebreak)
