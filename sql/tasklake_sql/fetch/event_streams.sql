-- One row per unsettled task: how far its events have been read, and what it still `needs`.
--   first   None has been read.
--   rest    Reading stopped midway, or the task has changed since.
--   poll    Nothing is known to be missing, but the task may have done more.
--   check   It waits for input, or the server has refused it. From `check_at` on, it is worth another look.
-- It is read once, so a copy would only take memory.
--: materialize = false
with unsettled as (
    from unsettled_tasks
),

cursors as (
    select task_key, observed_at, page_token, state, run_number, 0 as fetch_number
    from log_cursors
    semi join unsettled using (task_key)

    union all

    select task_key, observed_at, page_token, state, 1e18::bigint, fetch_number
    from staged_cursors
),

streams as (
    select
        task_key,
        unnest(arg_max(
            struct_pack(read_at := observed_at, read_in_run := run_number, page_token, state),
            (run_number, fetch_number)
        )),
        min(observed_at) filter (where state = 'refused') as first_refused_at
    from cursors
    group by task_key
),

-- A task leaves a filter as it ends, and its last events are still that filter's to read.
former_scopes as (
    select task_key, list(scope) as left_scopes from log_sightings where state = 'left' group by task_key
)

select
    task_key,
    agent,
    status,
    read_at,
    read_in_run,
    state,
    if(is_changed, 1e18::bigint, seen.run_number) as changed_in_run,
    -- A little under a day, for a daily export that starts early. A refusal that lasts is tried ever more rarely.
    plus_seconds(read_at, greatest(85800, if(state = 'refused', seconds_between(first_refused_at, read_at), 0))::bigint)
        as check_at,
    page_token,
    list_filter(list_concat(scopes, left_scopes, if(is_listed, [$scope], [])), lambda scope: scope not like 'import@%')
        as scopes,
    case
        when unsettled.is_deleted or task_key in (select task_key from staged_absences) then null
        when state is null then 'first'
        when state in ('partial', 'failed') or (state = 'open' and is_terminal(status)) then 'rest'
        when state = 'finished' and status_updated_at > plus_seconds(read_at, 1) then 'rest'
        when state <> 'finished' and changed_in_run > read_in_run then 'rest'
        when state <> 'finished' and is_working(status) then 'poll'
        -- Storage trails the task, so a change just before the last read may not have been there yet.
        when state <> 'finished' and greatest(updated_at, status_updated_at) > plus_seconds(read_at, -60) then 'poll'
        when state = 'refused' or (state = 'open' and is_running(status)) then 'check'
    end as needs
from unsettled
left join (select task_key, scopes, run_number from observations semi join unsettled using (task_key)) as seen using (task_key)
left join former_scopes using (task_key)
left join streams using (task_key)
