-- One row per task whose start was seen: when it began to work, and how long its finished stays took.
with unseen as (
    select task_key
    from (select task_key from status_history where status = 'UNOBSERVED')
    semi join (select task_key from observations where not has_events) using (task_key)
),

histories as (
    select
        task_key,
        min(started_at) filter (where status = 'WORKING') as started_at,
        sum(micros) filter (where status in ('QUEUED', 'UNOBSERVED')) as queued,
        sum(micros) filter (where status = 'WORKING') as working,
        sum(micros) filter (where status = 'REQUIRES_ACTION') as waiting,
        bool_and(is_exact or status = 'UNOBSERVED') as is_exact,
        max(ended_at) filter (where status = 'UNOBSERVED') as unobserved_until,
        bool_or(position = 1 and status in ('QUEUED', 'WORKING')) as begins_with_work,
        -- A deletion is noticed some time after it happened, so the stay that it ends has no known length.
        bool_and(ended_at is not null) and not is_terminal(arg_max(status, position)) as is_cut_short
    from (select *, epoch_us(coalesce(ended_at, started_at)) - epoch_us(started_at) as micros from status_history)
    anti join unseen using (task_key)
    group by task_key
),

seen as (
    select
        histories.*,
        -- Only an exact history shows that a task was never in a status.
        if(is_exact, 0, null) as if_none
    from histories
    left join (select task_key, min(called_at) as first_call_at from model_calls group by task_key) using (task_key)
    -- The API may send no event for the first status. It was a wait for work if work follows, and none came before.
    where (unobserved_until is null or (begins_with_work and (first_call_at < unobserved_until) is not true))
        -- Work that fell between two exports would otherwise pass for time in the queue.
        and (is_exact or started_at is not null)
)

select
    task_key,
    started_at,
    if(is_cut_short, null, coalesce(queued, if_none) / 1e6) as queued_seconds,
    if(is_cut_short, null, coalesce(working, if_none) / 1e6) as working_seconds,
    if(is_cut_short, null, coalesce(waiting, if_none) / 1e6) as waiting_seconds,
    if(is_cut_short, null, is_exact) as is_exact
from seen
