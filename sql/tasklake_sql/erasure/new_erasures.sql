-- One row per task that this commit records as erased. None is recorded twice.
--: [parameters]
--: recorded_at = { type = "timestamptz", meaning = "This machine's time." }
select distinct on (task_key)
    task_key,
    digest_of_key(task_key) as key_digest,
    $run_number as run_number,
    $recorded_at as recorded_at,
    cause,
    expired_until
-- They may have been chosen before this writer named their project by its id.
from (select * replace (name_by_id(task_key) as task_key) from tasks_to_erase)
anti join log_erasures using (task_key)
