-- One row per source in use whose spend within the dates is not all known: its last export failed, it lags behind the
-- others, or it is too old. A team knows only the sources of its own tasks.
with sources as (
    -- An export of a whole location covers each of its filters.
    select own.scope, own.parent, max(good.finished_at) as watched_until, max(good.run_number) as good_number,
        max(good.recorded_at) as recorded_at
    from known_scopes as own
    left join (from export_runs where outcome = 'succeeded') as good on good.scope in (own.scope, own.parent)
    where retired_as is null
    group by all
),

stale as materialized (
    select
        *,
        exists (from export_runs as runs where runs.scope = sources.scope and outcome = 'failed' and run_number > coalesce(good_number, 0))
        or seconds_between(watched_until, (select max(watched_until) from scope_freshness)) > least(86400, max_age_seconds)
            as is_behind
    from sources
    cross join alert_limits
    -- A daily export is a little over a day old just before the next one ends.
    where (is_behind or seconds_between(recorded_at, checked_at) > coalesce(max_age_seconds, 2 * 86400))
        and coalesce(watched_until < $until, true)
),

members as (
    select scope, list(distinct coalesce(labels[$label_key], '')) as label_values
    from (select task_key, unnest(scopes) as scope from observations where $labels is not null or $label_key is not null)
    semi join stale using (scope)
    inner join task_facts using (task_key)
    where is_labelled(labels)
    group by scope
)

select
    split_part(parent, '/', 2) as project,
    split_part(parent, '/', 4) as location,
    min(watched_until) as watched_until,
    bool_or(is_behind) as is_behind,
    flatten(list(label_values)) as label_values
from stale
left join members using (scope)
where $labels is null or members.scope is not null
group by all
order by watched_until, project, location
