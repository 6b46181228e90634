-- One row per wait for input of a chosen task that lasted into the dates.
--: materialize = true
with waits as (
    select
        history.task_key,
        history.reason,
        history.started_at,
        watched_until,
        ended_at,
        least($until, coalesce(ended_at, watched_until)) as waited_until,
        ended_at is null or coalesce(ended_at > $until, false) as is_open
    from status_history as history
    left join (from current_stays where status = 'REQUIRES_ACTION') as current_stay
        on current_stay.task_key = history.task_key and current_stay.started_at = history.started_at
    where history.status = 'REQUIRES_ACTION' and coalesce(history.started_at < $until, true) and is_chosen(history.task_key)
)

select *, seconds_between(started_at, waited_until) as waited_seconds
from waits
where $since is null or started_at >= $since or waited_until > $since
