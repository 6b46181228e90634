-- One row per row of task_facts whose time still runs, with its seconds up to the latest export.
select facts.* replace (
    now.queued_seconds as queued_seconds, now.working_seconds as working_seconds, now.waiting_seconds as waiting_seconds
)
from task_facts as facts
inner join running_activity as now using (task_key)
