-- One row per task that joins or leaves this run's scope, or that the run found deleted.
with standing as (
    select
        task_key,
        arg_max(state, (observed_at, run_number, state = 'deleted')) as state,
        bool_or(scope = getvariable('scope')) as was_in_scope
    from past_sightings
    where scope = getvariable('scope') or state = 'deleted'
    group by task_key
),

seen as (
    select
        task_key,
        max(observed_at) as observed_at,
        bool_or(is_listed) as is_listed,
        bool_and(is_terminal(status)) as has_ended
    from fetched
    group by task_key
),

changes as (
    select task_key, observed_at, if(is_listed, 'joined', 'left') as state
    from seen
    left join standing using (task_key)
    where case
        when getvariable('is_import') then was_in_scope is not true
        when is_listed then standing.state is distinct from 'joined'
        -- A task outside the filter is watched until it ends, so that its last status is not left standing.
        else getvariable('may_leave_scope') and has_ended and standing.state = 'joined'
    end

    union all

    select task_key, max(observed_at), 'deleted'
    from staged_absences
    group by task_key
)

select task_key, filed_at, getvariable('run_number') as run_number, observed_at, getvariable('scope') as scope, state
from changes
inner join filing using (task_key)
