-- One row per source, or project of a search, that was refused or has failed twice in a row, and has had no good export since.
--: materialize = true
with runs as (
    select *, starts_with(lead(error) over (partition by scope order by run_number), 'The tasks were exported') as lacks_events
    from current_runs
    where mode is distinct from 'import'
),

-- A run whose events then failed is not a good one. An export of a whole location covers each of its filters.
last_good as (
    select failed.scope, max(good.run_number) as good_number
    from (select distinct scope, parent from runs where outcome = 'failed') as failed
    left join (from runs where outcome = 'succeeded' and lacks_events is not true) as good
        on good.scope in (failed.scope, failed.parent)
    group by failed.scope
),

streaks as (
    select
        scope as source,
        split_part(any_value(parent), '/', 2) as project,
        count(*) as failure_count,
        min(recorded_at) as since_at,
        max(recorded_at) as latest_at,
        arg_max(error, run_number) as error,
        bool_or(is_refusal(error)) as is_refused
    from runs
    inner join last_good using (scope)
    where outcome = 'failed' and run_number > coalesce(good_number, 0)
    group by scope
),

failures as (
    select source, project, failure_count, since_at, error, is_refused, watched_until as last_good_at
    from streaks
    left join scope_freshness on scope = source
    -- One that nobody has tried for 30 days has been given up.
    where latest_at > (select days_before(checked_at, 30) from alert_limits)

    union all

    select
        'projects/' || project || '/locations/' || if(len(locations) = 1, locations[1], '-'), nullif(project, '-'),
        failure_count, since_at, error, outcome = 'refused' or is_refusal(error), null
    from search_gaps
)

from failures where is_refused or failure_count >= 2
