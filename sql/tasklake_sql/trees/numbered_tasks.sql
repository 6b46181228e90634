-- One row per task in the trees being built. A number stands for its long key in the steps that follow.
select
    row_number() over ()::int as id,
    task_key,
    parent_key,
    root_key,
    agent,
    model_resource_name as model,
    priority = 'PRIORITY_DEFERRED' as is_deferred,
    tasks.status,
    created_at,
    status_updated_at,
    is_deleted,
    is_template,
    goal_count > 0 as has_goals,
    tokens_spent,
    tool_calls_spent,
    run_number,
    first_observed_at
from tasks
inner join observations using (task_key)
