-- One row per model, agent and location with any spend, and span of time: the model that applies. That is the task's
-- own, else that of --default-model AGENT=MODEL, else the agent's, else that of a bare --default-model.
-- As a view it passes for a large relation, and DuckDB then joins the entries to it the slow way round.
--: materialize = true
with used as (
    select distinct
        coalesce(model, '') as model_key,
        coalesce(model_agent_key, '') as agent_key,
        coalesce(location, '') as location_key
    from unsummed_entries
),

agent_spans as (
    select agent_key, model_resource_name as model, started_at, coalesce(ended_at, timestamptz 'infinity') as ended_at, false as is_before_known
    from agents
    union all
    select agent_key, model_resource_name, timestamptz '-infinity', started_at, true
    from agents
    where position = 0
),

chosen as (
    select
        used.*,
        coalesce(spans.started_at, timestamptz '-infinity') as started_at,
        coalesce(spans.ended_at, timestamptz 'infinity') as ended_at,
        spans.is_before_known,
        coalesce(nullif(model_key, ''), for_agent.model, spans.model, for_all.model) as model_name,
        case
            when model_key <> '' then 'task'
            when for_agent.model is not null then 'default_model'
            when spans.model is not null then 'agent'
            when for_all.model is not null then 'default_model'
        end as model_source
    from used
    left join default_models as for_agent on for_agent.agent = last_segment(used.agent_key)
    left join agent_spans as spans on spans.agent_key = used.agent_key
    left join (from default_models where agent is null) as for_all on true
)

select
    model_key,
    agent_key,
    location_key,
    started_at,
    ended_at,
    last_segment(model_name) as model,
    model_source,
    coalesce(model_source = 'default_model' or (model_source = 'agent' and is_before_known), false) as is_assumed,
    coalesce(nullif(regexp_extract(model_name, '(?:^|/)locations/([^/]+)/', 1), ''), location_key) as location
from chosen
