-- One row per task, listed or only named: what it is, how long it took, what it cost and how it behaved.
with own_costs as (
    select task_key, sum(cost_usd) as cost_usd, sum(unpriced_tokens)::bigint as unpriced_tokens
    from task_costs
    group by task_key
),

subtrees as (
    select task_key, sum(cost_usd) over subtree as cost_usd, sum(unpriced_tokens) over subtree as unpriced_tokens
    from task_activity
    left join own_costs using (task_key)
    where depth > 0 or subtree_size > 1
    window subtree as (partition by root_key order by tree_position rows between current row and subtree_size - 1 following)
    qualify subtree_size > 1
)

select
    task_key,
    title,
    agent,
    coalesce(activity.model, choices.model) as model,
    status,
    depth,
    parent_key,
    root_key,
    coalesce(label_map, map()) as labels,
    created_at,
    activity.started_at,
    activity.ended_at,
    queued_seconds,
    working_seconds,
    waiting_seconds,
    own_tokens,
    -- Nothing costs nothing, at any rate.
    if(own_tokens = 0 and own_costs.task_key is null, 0, own_costs.cost_usd) as own_cost_usd,
    if(subtree_size = 1, own_cost_usd, if(subtree_tokens = 0 and subtrees.unpriced_tokens is null, 0, subtrees.cost_usd)) as subtree_cost_usd,
    coalesce(own_costs.unpriced_tokens, if(own_tokens is null, null, 0)) as own_unpriced_tokens,
    model_call_count, cached_share, peak_prompt_tokens, tool_call_count, tool_error_count, longest_error_streak,
    job,
    run_key,
    is_template,
    split_part(task_key, '/', 2) as project,
    coalesce(subtrees.unpriced_tokens, own_unpriced_tokens, if(subtree_tokens is null, null, 0)) as subtree_unpriced_tokens
from running_activity as activity
left join (select task_key, title from tasks) using (task_key)
left join task_jobs on top_key = coalesce(run_key, task_key)
left join (select distinct agent_key, started_at, ended_at, model from applied_models where model_key = '') as choices
    on agent_key = coalesce(model_agent_key, '') and last_spent_at >= choices.started_at and last_spent_at < choices.ended_at
left join own_costs using (task_key)
left join subtrees using (task_key)
left join (from label_sets where is_latest) using (task_key)
