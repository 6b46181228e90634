-- One row per parent and filter, and one for all imports: its last good run, and any failure since.
--: [parameters]
--: now = { type = "timestamptz", meaning = "The clock of this machine." }
with runs as (
    select *, if(mode = 'import', 'import', scope) as name from export_runs
),

good as (
    select name, arg_max(runs, (finished_at, run_number)) as run, max(run_number) as run_number
    from runs
    where outcome = 'succeeded'
    group by name
),

latest as (
    select
        name,
        any_value(parent) as parent,
        any_value(filter) as filter,
        count(*) filter (where outcome in ('succeeded', 'failed')) as run_count,
        arg_max(error, run_number) as last_error,
        arg_max(recorded_at, run_number) filter (where outcome = 'failed') as last_error_at,
        arg_max(outcome, run_number) = 'failed' as is_failing
    from runs
    group by name
),

watched as (
    select if(scope like 'import@%', 'import', scope) as name, count(distinct task_key) as task_count
    from (select task_key, unnest(scopes) as scope from observations where not is_deleted)
    group by all
)

select
    name as scope,
    parent,
    filter,
    run.finished_at as last_good_at,
    seconds_between(run.finished_at, $now) as age_seconds,
    coalesce(watched.task_count, 0) as task_count,
    run_count,
    run.mode,
    run.version_count,
    run.request_count,
    run.reject_count,
    is_failing,
    last_error_at,
    last_error,
    retired_as
from latest
left join (select scope as name, retired_as from known_scopes) using (name)
left join good using (name)
left join watched using (name)
order by name
