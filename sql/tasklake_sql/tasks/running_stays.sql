-- One row per task whose time in a status of task_facts still runs, with its seconds up to the last export.
select task_key, status as running_status, seconds_between(started_at, watched_until) as running_seconds
from current_stays
where status in ('QUEUED', 'WORKING', 'REQUIRES_ACTION')
