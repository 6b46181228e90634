-- One row per change in a task's own tokens, with the time at which it counts as spent.
-- That is the export that saw it, if the task was running then. Otherwise it is the task's last change of status, and
-- no earlier than the export before that read the task. Later versions move no date, so a resumed task keeps its past.
with changes as (
    select
        spend_changes.*,
        lag(observed_at) over (partition by spend_changes.id order by spend_changes.run_number) as last_change_at,
        task.task_key,
        task.run_number as current_run_number,
        struct_pack(task.status, task.status_updated_at) as current_state,
        members.is_listed,
        task.is_template,
        task.created_at,
        task.first_observed_at
    from spend_changes
    inner join tree_members as members using (id)
    -- A subtask that only a ledger names has no times, and goes by the task that names it.
    left join numbered_tasks as task on task.id = if(members.is_listed, members.id, members.parent)
),

earlier_states as (
    select distinct
        task_key,
        run_number,
        -- An old file can be imported after newer versions were seen.
        arg_max(struct_pack(status, status_updated_at), (coalesce(updated_at, observed_at), observed_at, run_number, fetch_number))
            over (partition by task_key order by run_number) as state
    from log_versions
    where task_key in (select task_key from changes where run_number < current_run_number)
),

stops as (
    select
        * exclude (current_state, seen),
        -- A template stands idle while its runs spend, and so may a parent while its subtask does.
        if(is_template or is_running(seen.status) or not (is_listed or is_terminal(seen.status)), null, seen.status_updated_at)
            as stopped_at
    from (
        select changes.*, coalesce(if(changes.run_number < current_run_number, state, null), current_state) as seen
        from changes
        asof left join earlier_states as earlier on earlier.task_key = changes.task_key and earlier.run_number <= changes.run_number
    )
),

-- The log has no row for a task that was read and had not changed, but a listing of its whole scope must have read it.
listings as (
    select id, watched.run_number, max(finished_at) as last_listed_at
    from (
        select id, stops.run_number, stops.first_observed_at, unnest(scopes) as scope
        from stops
        inner join observations using (task_key)
        where stopped_at is not null and not is_backlog
    ) as watched
    asof inner join (from log_export_runs where mode in ('full', 'import')) as runs
        on runs.scope = watched.scope and runs.run_number < watched.run_number
    where finished_at >= first_observed_at
    group by id, watched.run_number
)

select
    id,
    run_number,
    observed_at,
    if(stopped_at is null, observed_at, least(observed_at, greatest(stopped_at, last_change_at, last_listed_at))) as spent_at,
    tokens,
    is_backlog,
    if(is_backlog, created_at, null) as backlog_since,
    is_new
from stops
left join listings using (id, run_number)
