-- One row per task with spend that a new period of its agent prices otherwise. Its entries come with their part.
select distinct columns(lambda name: name in ('task_key', 'part'))
from spend_entries
inner join new_agent_periods on agent_key = model_agent_key and (position = 0 or spent_at >= started_at)
