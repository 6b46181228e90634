-- One row per stay in a status, from every (status, statusUpdateTime) ever listed and every status event.
with coverage as (
    select task_key, max(if(state = 'finished', 'infinity', observed_at)) as events_until
    from batch_cursors
    where state <> 'unavailable'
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
    from history

    union all

    select task_key, status, reason, occurred_at, 'event', -1e15::bigint
    from batch_events
    where status is not null
),

marked as (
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
),

stays as (
    select
        task_key,
        status,
        point_number,
        started_at,
        source,
        events_until,
        lead(started_at) over in_order as next_started_at,
        lead(point_number) over in_order as next_point_number,
        row_number() over in_order - 1 as position
    from marked
    where begins_stay
    window in_order as (partition by task_key order by point_number)
),

reasons as (
    select stays.task_key, position, arg_min(marked.reason, marked.point_number) as reason
    from stays
    inner join marked
        on marked.task_key = stays.task_key
        and marked.point_number >= stays.point_number
        and marked.point_number < coalesce(next_point_number, 1e15::bigint)
    where marked.reason is not null
    group by all
),

lives as (
    select
        task_key,
        task.createTime as created_at,
        stays.started_at as first_known_at,
        coalesce(task.createTime < stays.started_at, false) as has_unobserved_start
    from documents
    inner join stays using (task_key)
    where position = 0
)

select
    task_key,
    position + has_unobserved_start::int as position,
    status,
    reason,
    started_at,
    coalesce(next_started_at, if(deleted_at < started_at, started_at, deleted_at)) as ended_at,
    source <> 'guess' and case
        when next_started_at is not null then coalesce(next_started_at <= events_until, false)
        -- statusUpdateTime vouches for the last stay, up to the last look at the task.
        else deleted_at is null or is_terminal(status)
    end as is_exact
from stays
inner join lives using (task_key)
left join reasons using (task_key, position)
left join (select task_key, deleted_at from standing where deleted_at is not null) using (task_key)

union all

select task_key, 0, 'UNOBSERVED', null, created_at, first_known_at, false
from lives
where has_unobserved_start
