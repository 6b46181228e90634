-- One row per group of --by, or else per agent and model: how their goals came out, and what a success costs.
with judged as (
    select
        chosen_goals.*,
        created_at as spent_at,
        -- Only a required verifier can complete a goal.
        verifiable.task_key is not null or state in ('SUCCEEDED', 'FAILED') as is_verifiable,
        case
            when state in ('SUCCEEDED', 'FAILED', 'DROPPED') then lower(state)
            when is_verifiable then 'open'
            else 'unverifiable'
        end as outcome
    from chosen_goals
    left join (
        select distinct task_key, goal_position from verifiers where is_required and state <> 'REMOVED'
    ) as verifiable
        on verifiable.task_key = chosen_goals.task_key and goal_position = position
),

owners as materialized (
    select
        by_group,
        task_key,
        bool_or(is_verifiable) as is_verifiable,
        count(*) as goal_count,
        count(*) filter (where outcome = 'succeeded') as succeeded_count,
        count(*) filter (where outcome = 'failed') as failed_count,
        count(*) filter (where outcome = 'open') as open_count,
        count(*) filter (where outcome = 'dropped') as dropped_count,
        count(*) filter (where outcome = 'unverifiable') as unverifiable_count
    from with_groups('judged', dimensions_or(['agent', 'model']))
    group by by_group, task_key
),

outcomes as (
    select by_group, sum(columns('_count$'))::bigint from owners group by by_group
),

-- A subtask with no goals works toward those of its nearest ancestor that has some.
costs as (
    select
        by_group,
        sum(tokens)::bigint as tokens,
        sum(cost_usd) as cost_usd,
        sum(if(basis = 'estimated', cost_usd, null)) as estimated_usd,
        basis_of_group(basis) as cost_basis,
        sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens,
        if(bool_and(is_verifiable), 0, sum(if(is_verifiable, null, cost_usd))) as unverifiable_usd,
        -- Part of a cost, spread over every success, would pass for the whole.
        if(sum(if(is_verifiable and basis = 'unpriced', tokens, 0)) = 0, sum(if(is_verifiable, cost_usd, null)), null) as verifiable_usd
    from priced_sums
    inner join owners on owners.task_key = goal_task_key
    where $team_label is null or is_labelled(labels)
    group by by_group
),

listed as (
    select
        unnest(outcomes.by_group),
        outcomes.*,
        succeeded_count / nullif(succeeded_count + failed_count + open_count, 0) as success_rate,
        costs.* exclude (by_group, verifiable_usd),
        verifiable_usd / nullif(succeeded_count, 0) as cost_per_succeeded_goal_usd
    from outcomes
    left join costs on costs.by_group is not distinct from outcomes.by_group
)

select columns(lambda name: name not in ('by_group', 'priced_as') and ($is_for_screen or name <> 'estimated_usd'))
from listed
order by period_in(by_group, dimensions_or(['agent'])), goal_count desc, by_group
