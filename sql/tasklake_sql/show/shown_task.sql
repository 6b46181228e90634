-- One row: what the task is, with its labels, statuses and goals. One that no export has listed has little but its key.
--: [parameters]
--: task = { type = "varchar", meaning = "The key of the task that `tasklake show` is about." }
with own_labels as (
    select key, value, is_inherited from task_labels where task_key = $task
),

-- The current stay has no duration.
stays as (
    select *, seconds_between(started_at, ended_at) as duration_seconds from status_history where task_key = $task
),

own_goals as (
    select
        goal_id,
        coalesce(display_name, spec) as name,
        state,
        array(
            select coalesce(verifiers.name, kind)
            from verifiers
            where verifiers.task_key = $task and goal_position = goals.position and verifiers.state = 'FAILED'
            order by verifiers.position
        ) as failed_verifiers,
        position
    from goals
    where task_key = $task
)

select
    task_key,
    last_segment(task_key) as task_id,
    title,
    agent,
    last_segment(model_resource_name) as model,
    status,
    status_reason,
    created_at,
    deleted_at,
    tasks.task_id is not null as is_listed,
    task_spend.parent_key,
    coalesce(task_spend.root_key, task_key) as root_key,
    coalesce(depth, 0) as depth,
    array(select own_labels from own_labels order by key) as labels,
    array(
        select struct_pack(status, reason, started_at, ended_at, duration_seconds, is_exact) from stays order by position
    ) as statuses,
    array(select struct_pack(goal_id, name, state, failed_verifiers) from own_goals order by position) as goals
from (select $task as task_key)
left join tasks using (task_key)
left join task_spend using (task_key)
