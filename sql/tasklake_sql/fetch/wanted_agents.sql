-- One row per agent to ask for: one that a task with no model needs, and that is new or due to be read again.
--: [parameters]
--: location_name = { type = "varchar", meaning = "The scope's project and location." }
--: agent_keys = { type = "varchar[]", meaning = "The agents of the tasks with no model that the run read.", default = [] }
--: due_if_asked_by = { type = "timestamptz", meaning = "An agent last asked for by then is read again. NULL for none." }
with in_the_lake as (
    select
        'projects/' || project || '/locations/' || location as location_name,
        agent,
        bool_or(deleted_at is null) as is_in_use
    from tasks
    where model_resource_name is null
    group by project, location, agent

    union all

    select split_part(task_key, '/tasks/', 1), agent, false
    from task_models
),

needed as (
    select location_name || '/agents/' || agent as agent_key, is_in_use
    from in_the_lake
    where agent is not null and location_name = $location_name

    union all

    select unnest($agent_keys), true
)

select distinct agent_key
from needed
left join (select agent_key, max(observed_at) as asked_at from log_agents group by agent_key) using (agent_key)
where asked_at is null or (is_in_use and asked_at <= $due_if_asked_by)
order by agent_key
