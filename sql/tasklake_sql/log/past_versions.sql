-- One row per logged version of a task that this run fetched, without its JSON. The digest covers its text too.
with texts as (
    select run_number, fetch_number, text_digest from log_texts where filed_at between $first_filed_at and $last_filed_at
)

select task_key, run_number, fetch_number, observed_at, updated_at, xor(digest, coalesce(text_digest, 0)) as digest
from log_versions
left join texts using (run_number, fetch_number)
where filed_at between $first_filed_at and $last_filed_at
    and task_key in (select task_key from fetched_records semi join past_sightings using (task_key))
