-- One row: the time that the lake covers, the months of it within the dates, and whether it is too old for them.
--: materialize = true
with lake as (
    select
        least((select min(started_at) from status_history), (select min(spent_at) from task_costs)) as first_at,
        (select max(watched_until) from scope_freshness) as exported_at
),

months as (
    select unnest(generate_series(
        date_trunc('month', local_day(greatest(first_at, $since))), local_day(last_at), interval 1 month
    ))::date as first_day
    from (select *, least(exported_at, $until - interval 1 microsecond) as last_at from lake)
    where greatest(first_at, $since) <= last_at
),

-- A team's page knows only the sources of its own tasks.
sources as (
    select scope from scope_freshness
    where $labels is null or scope in (select unnest(scopes) from observations where $labels is not null and is_chosen(task_key))
)

select
    first_at,
    exported_at,
    coalesce(is_in_range(exported_at), false) as has_last_export,
    coalesce($until > plus_seconds(exported_at, 1), false) as is_unfinished,
    seconds_between(exported_at, checked_at) as age_seconds,
    -- A daily export is a little over a day old just before the next one ends.
    coalesce(age_seconds > coalesce(max_age_seconds, 2 * 86400) and ($until is null or is_unfinished), false) as is_stale,
    array(select scope from sources) as scopes,
    array(
        select {'first_day': first_day, 'closed_at': closed_at}
        from months
        left join standing_closes on month = month_name(first_day)
        order by first_day
    ) as months
from lake
cross join alert_limits
