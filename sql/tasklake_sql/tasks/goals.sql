-- One row per goal.
select
    task_key,
    goal.id as goal_id,
    position,
    text.goal_names[position + 1] as display_name,
    text.goal_specs[position + 1] as spec,
    coalesce(goal.state, 'STATE_UNSPECIFIED') as state
from (select task_key, text, unnest(task.goals) as goal, unnest(range(len(task.goals))) as position from current_versions)
