-- One row per agent and model: how their goals came out, and what a success costs.
with judged as (
    select
        chosen_goals.*,
        case
            when state = 'DROPPED' then 'dropped'
            when state in ('SUCCEEDED', 'FAILED') then lower(state)
            when verifiable.task_key is null then 'unverifiable'
            else 'open'
        end as outcome
    from chosen_goals
    -- Only a required verifier can complete a goal.
    left join (
        select distinct task_key, goal_position from verifiers where is_required and state <> 'REMOVED'
    ) as verifiable
        on verifiable.task_key = chosen_goals.task_key and goal_position = position
),

outcomes as (
    select
        agent,
        model,
        count(*) as goal_count,
        count(*) filter (where outcome = 'succeeded') as succeeded_count,
        count(*) filter (where outcome = 'failed') as failed_count,
        count(*) filter (where outcome = 'open') as open_count,
        count(*) filter (where outcome = 'dropped') as dropped_count,
        count(*) filter (where outcome = 'unverifiable') as unverifiable_count
    from judged
    group by agent, model
),

-- A subtask with no goals works toward those of its nearest ancestor that has some.
costs as (
    select
        owners.agent,
        owners.model,
        sum(tokens)::bigint as tokens,
        sum(cost_usd) as cost_usd,
        sum(if(basis = 'estimated', cost_usd, null)) as estimated_usd,
        basis_of_group(basis) as cost_basis,
        sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens
    from priced_sums
    inner join (from chosen_goals where position = 0) as owners on owners.task_key = goal_task_key
    where $team_label is null or is_labelled(labels)
    group by all
)

select
    outcomes.*,
    succeeded_count / nullif(succeeded_count + failed_count + open_count, 0) as success_rate,
    tokens,
    cost_usd,
    columns(lambda name: name = 'cost_basis' or ($is_for_screen and name = 'estimated_usd')),
    unpriced_tokens,
    -- Part of a cost, spread over every success, would pass for the whole.
    if(unpriced_tokens = 0, cost_usd / nullif(succeeded_count, 0), null) as cost_per_succeeded_goal_usd
from outcomes
left join costs on costs.agent is not distinct from outcomes.agent and costs.model is not distinct from outcomes.model
order by goal_count desc, outcomes.agent, outcomes.model
