-- One row per task in the batch: its current version, parsed.
select task_key, run_number, parse_task(task) as task
from batch_versions
semi join (select run_number, fetch_number from history where age = 1) using (run_number, fetch_number)
