-- One row per agent that this run asked for. A resumed run may have asked twice.
--: appends_to = "log_agents"
--: only_if = "exists (from staged_agents)"
select *, $run_number as run_number
from staged_agents
qualify row_number() over (partition by agent_key order by is_readable desc, observed_at desc) = 1
