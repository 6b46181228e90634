-- One row per verifier.
with each_goal as (
    select task_key, text.criteria, unnest(task.goals) as goal, unnest(range(len(task.goals))) as goal_position
    from current_versions
),

each_verifier as (
    select
        task_key,
        goal.id as goal_id,
        goal_position,
        criteria,
        unnest(goal.verifiers) as verifier,
        unnest(range(len(goal.verifiers))) as position
    from each_goal
)

select
    task_key,
    goal_id,
    goal_position,
    position,
    verifier.name,
    case
        when verifier.autoVerification is not null then 'auto_verification'
        when verifier.nlCriteria is not null then 'nl_criteria'
        else 'unknown'
    end as kind,
    criteria[goal_position + 1][position + 1] as criteria,
    coalesce(verifier.required, false) as is_required,
    coalesce(verifier.state, 'STATE_UNSPECIFIED') as state
from each_verifier
