-- One row per version that this run adds to the log.
select
    staged.task_key,
    coalesce(exceptions.filed_at, staged.created_at) as filed_at,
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
left join exceptions using (fetch_number)
where exceptions.fetch_number is null or exceptions.filed_at is not null
