-- One row per period in which a task with no model of its own had one agent, for the tasks that have moved.
with versions as (
    -- A reply that names no agent says nothing of a move.
    select * replace (coalesce(
        last_value(agent ignore nulls) over (partition by task_key order by age desc),
        last_value(agent ignore nulls) over (partition by task_key order by age)
    ) as agent)
    from version_history
    where task_key in (select task_key from version_history group by task_key having min(agent) <> max(agent))
        and task_key in (select task_key from current_versions where coalesce(task.spec.modelConfig.model, '') = '')
),

moves as (
    select
        -- An old file can be imported after newer versions were seen.
        * replace (min(run_number) over (partition by task_key order by age) as run_number),
        lag(updated_at) over in_order as last_updated_at,
        lag(observed_at) over in_order as last_observed_at
    from versions
    window in_order as (partition by task_key order by age desc)
    qualify agent is distinct from lag(agent) over in_order
),

switches as (
    select *, row_number() over (partition by task_key order by age desc) - 1 as position from moves
),

-- An export that watched the task and logged no change still saw the old agent.
earlier_runs as (
    select task_key, position, max(runs.started_at) as last_run_at
    from switches
    inner join log_sightings as sightings using (task_key)
    inner join log_export_runs as runs
        on runs.scope = sightings.scope and runs.run_number between sightings.run_number and switches.run_number - 1
    where runs.outcome = 'succeeded' and position > 0
    group by task_key, position
),

calls as (
    select
        task_key,
        position,
        max(occurred_at) filter (where events.run_number < switches.run_number) as last_call_at,
        bool_or(occurred_at between plus_seconds(updated_at, -5) and updated_at) as has_call_at_update
    from switches
    inner join log_events as events using (task_key)
    where input_tokens is not null and position > 0
    group by task_key, position
),

bounded as (
    select
        *,
        coalesce(updated_at > last_updated_at, false) as has_new_time,
        if(has_new_time, updated_at, plus_seconds(observed_at, 1)) as latest_at,
        least(latest_at, greatest(last_updated_at, last_observed_at, last_run_at, last_call_at)) as earliest_at,
        -- updateTime dates the change, unless a call or a new status explains it. The change then came before the
        -- work that followed it, and counts from when the old agent was last seen.
        has_new_time
            and not coalesce(has_call_at_update, false)
            and not coalesce(status_updated_at >= plus_seconds(updated_at, -5), false) as is_dated
    from switches
    left join earlier_runs using (task_key, position)
    left join calls using (task_key, position)
)

select
    task_key,
    position,
    agent,
    run_number,
    max(if(position > 0, if(is_dated, latest_at, earliest_at), null))
        over (partition by task_key order by position) as started_at,
    if(position > 0, earliest_at, null) as earliest_start_at,
    if(position > 0, latest_at, null) as latest_start_at
from bounded
