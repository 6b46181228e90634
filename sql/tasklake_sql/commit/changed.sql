-- One row per task for which this run logged anything.
select task_key, filed_at, is_known
from filing
where not is_known or task_key in (
    select task_key from accepted semi join past_sightings using (task_key)
    union all
    select task_key from log_sightings
    where run_number = getvariable('run_number') and task_key in (select task_key from past_sightings)
    union all
    select task_key from staged_cursors
)
