-- One row per version that this run adds to the log.
select
    staged.task_key,
    accepted.filed_at,
    getvariable('run_number') as run_number,
    staged.fetch_number,
    staged.observed_at,
    staged.updated_at,
    staged.status,
    staged.reason,
    staged.status_updated_at,
    staged.digest,
    staged.task
from staged_versions as staged
inner join (select fetch_number, filed_at from accepted) as accepted using (fetch_number)
