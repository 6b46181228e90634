-- One row per row of task_facts whose job had its name from a title that is gone.
select task_key, task_jobs.job as new_job
from task_facts
inner join task_jobs on top_key = coalesce(run_key, task_key)
where task_facts.job is distinct from task_jobs.job
