-- One row per sighting of a task in this run, without its JSON.
select
    task_key,
    fetch_number,
    observed_at,
    created_at,
    updated_at,
    status,
    xor(digest, coalesce(text_digest, 0)) as digest,
    is_listed
from staged_versions
