-- One row per task that is neither working nor ended and, with dates, per task that waited for input within them.
-- The longest wait is first.
with waits as (
    select task_key, status, reason, started_at, seconds_between(started_at, watched_until) as waited_seconds, watched_until
    from current_stays
    where status not in ('WORKING', 'REQUIRES_ACTION') and is_in_range(started_at) and is_chosen(task_key)

    union all by name

    select *, 'REQUIRES_ACTION' as status from input_waiters
)

select
    task_key,
    task_id,
    title,
    agent,
    waits.status,
    reason,
    started_at as waiting_since,
    waited_seconds,
    watched_until as observed_at,
    ended_at as waited_until
from waits
inner join tasks using (task_key)
where not is_template
order by waited_seconds desc, task_key
