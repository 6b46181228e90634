-- One row per task and period with one agent: all that an entry of spend takes from its task.
-- It is read once, so a copy would only take memory.
--: materialize = false
with goal_tasks as (
    select task_ancestors.id, arg_min(ancestor, distance) as goal_task
    from task_ancestors
    where ancestor in (select id from numbered_tasks where has_goals)
    group by task_ancestors.id
),

periods as (
    select
        *,
        lead(run_number) over in_order as next_run_number,
        lead(started_at) over in_order as ended_at,
        lead(earliest_start_at) over in_order as earliest_end_at
    from task_models
    window in_order as (partition by task_key order by position)
),

owners as (
    select
        members.id,
        members.task_key,
        root.task_key as root_key,
        goal_task.task_key as goal_task_key,
        listed.agent,
        listed.status,
        listed.model as model_name,
        coalesce(periods.agent, listed.agent) as model_agent,
        coalesce(listed.is_deferred, false) as is_deferred,
        if(position > 0, periods.run_number, null) as first_run_number,
        next_run_number,
        started_at,
        ended_at,
        latest_start_at,
        earliest_end_at
    from tree_members as members
    inner join tree_members as root on root.id = members.root
    left join numbered_tasks as listed on listed.id = members.id
    left join goal_tasks on goal_tasks.id = members.id
    left join tree_members as goal_task on goal_task.id = goal_tasks.goal_task
    left join periods on periods.task_key = members.task_key
)

select
    * exclude (model_name, model_agent),
    split_part(task_key, '/', 2) as project,
    last_segment(model_name) as model,
    coalesce(
        nullif(split_part(split_part(model_name, 'locations/', 2), '/', 1), ''), split_part(task_key, '/', 4)
    ) as location,
    if(model_name is null, split_part(task_key, '/tasks/', 1) || '/agents/' || model_agent, null) as model_agent_key
from owners
