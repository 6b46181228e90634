-- One row per task for which this run logged anything.
select task_key, filed_at, is_known
from task_filings
where not is_known or task_key in (
    select task_key from accepted_records semi join past_sightings using (task_key)
    union all
    select task_key from new_sightings semi join past_sightings using (task_key)
    union all
    select task_key from staged_cursors
    union all
    select task_key from new_pieces
)
