-- One row per period in which an agent had one model. An agent that is refused later keeps its last one.
with changes as (
    select
        agent_key,
        run_number,
        model,
        -- The model has held since the agent was last changed, which was after it was last seen with another.
        -- The Date header is cut to the second.
        greatest(
            least(coalesce(updated_at, observed_at), plus_seconds(observed_at, 1)), lag(observed_at) over in_order
        ) as known_since
    from log_agents
    where is_readable
    window in_order as (partition by agent_key order by run_number)
    qualify row_number() over in_order = 1 or model is distinct from lag(model) over in_order
),

periods as (
    select
        agent_key,
        model,
        row_number() over in_order - 1 as position,
        max(known_since) over in_order as started_at
    from changes
    window in_order as (partition by agent_key order by run_number)
)

select
    agent_key,
    split_part(agent_key, '/', 2) as project,
    split_part(agent_key, '/', 4) as location,
    last_segment(agent_key) as agent,
    model as model_resource_name,
    position,
    started_at,
    lead(started_at) over (partition by agent_key order by position) as ended_at
from periods
order by agent_key, position
