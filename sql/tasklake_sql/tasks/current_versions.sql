-- One row per task: its current version, parsed, with its free text.
select versions.task_key, run_number, fetch_number, parse_task(task) as task, piece_digests, text
from log_versions as versions
semi join (select run_number, fetch_number from version_history where age = 1) using (run_number, fetch_number)
left join log_texts using (run_number, fetch_number)
