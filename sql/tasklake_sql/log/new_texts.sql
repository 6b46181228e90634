-- One row per version with free text that this run adds to the log.
--: appends_to = "log_texts"
--: only_if = "exists (from accepted_records)"
select task_key, coalesce(filed_at, created_at) as filed_at, $run_number as run_number, fetch_number, text_digest, text
from staged_versions
left join irregular_records using (fetch_number)
where text is not null and (irregular_records.fetch_number is null or filed_at is not null)
