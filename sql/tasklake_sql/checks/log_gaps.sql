-- One row per folder of the log and run whose rows are gone, as the rest of the log shows without any manifest.
with counted as (
    select 'versions' as folder, run_number, version_count as row_count from log_export_runs
    union all
    select unnest(['events', 'rejects']), run_number, unnest([event_count, reject_count])
    from (from log_export_runs union all by name from log_event_slices)
),

-- A run's rows of one kind are all in one file, so either all of them are there or none.
expected as (
    select folder, run_number from counted where row_count > 0
    union all
    select 'closed_lines', run_number from log_closes where tokens <> 0 or cost_usd <> 0
    union all
    select 'closes', run_number from log_actions where action in ('close', 'reopen')
    union all
    select 'terms', run_number from log_actions where action = 'terms'
    union all
    select distinct 'export_runs', run_number from log_versions
),

present as (
    select distinct 'versions', run_number from log_versions
    union all
    select distinct 'events', run_number from log_events
    union all
    select distinct 'rejects', run_number from log_rejects
    union all
    select distinct 'closed_lines', run_number from log_closed_lines
    union all
    select 'closes', run_number from log_closes
    union all
    select 'terms', run_number from log_terms
    union all
    select 'export_runs', run_number from log_export_runs
)

(from expected except from present)

union all

select distinct 'sightings', run_number from unsighted_tasks

union all

select distinct 'pieces', run_number
from (select task_key, run_number, unnest(piece_digests) as digest from log_versions)
anti join log_pieces using (task_key, digest)
union all
select 'erasures', run_number from log_finished_erasures where not exists (from log_erasures)
