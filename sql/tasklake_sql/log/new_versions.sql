-- One row per version that this run adds to the log.
--: appends_to = "log_versions"
--: only_if = "exists (from accepted_records)"
select
    staged.task_key,
    coalesce(irregular_records.filed_at, staged.created_at) as filed_at,
    $run_number as run_number,
    staged.fetch_number,
    staged.observed_at,
    staged.updated_at,
    staged.status,
    staged.reason,
    staged.status_updated_at,
    staged.agent,
    staged.digest,
    staged.task,
    staged.piece_digests
from staged_versions as staged
left join irregular_records using (fetch_number)
where irregular_records.fetch_number is null or irregular_records.filed_at is not null
