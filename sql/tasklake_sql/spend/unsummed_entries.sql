-- One row per spend entry, in the form of a sum of one.
--: materialize = false
select
    -- A lake that no writer has upgraded has neither the location nor the agent of the time.
    * replace (
        coalesce(location, split_part(task_key, '/', 4)) as location,
        if(model is null, coalesce(model_agent_key, agent), null) as model_agent_key
    ),
    1::bigint as entry_count,
    input_tokens as most_prompt_tokens
from spend_entries
