-- One row per key of a task that the log holds under both its project's id and its number, with the key by id.
with keys as (
    select distinct task_key from log_spend_changes
    union
    select distinct task_key from log_sightings
    union
    select task_key from log_erasures
)

select task_key, name_by_id(task_key) as new_key
from keys
qualify count(*) over (partition by new_key) > 1
