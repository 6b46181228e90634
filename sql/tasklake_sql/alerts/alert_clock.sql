-- One row: the time of the last export, which is "now" for the rules, and how far back they look.
--: materialize = true
with scopes as (
    select max(finished_at) as last_at, max(finished_at, 2)[2] as previous_at
    from export_runs
    where outcome = 'succeeded'
    group by scope
),

moments as (
    select as_of, day_ago, min(previous_at) filter (where last_at > day_ago) as previous_at
    from (
        -- A search that finds no task leaves no run.
        select coalesce(last_at, searched_at) as as_of, days_before(as_of, 1) as day_ago
        from (select max(last_at) as last_at from scopes)
        cross join (select max(searched_at) as searched_at from log_searches)
    )
    left join scopes on true
    group by as_of, day_ago
)

select
    as_of,
    date_trunc('month', lake_day(as_of))::date as this_month,
    -- What came after this is news: no earlier export showed it.
    greatest(coalesce(previous_at, day_ago), days_before(as_of, 30)) as new_since,
    least(new_since, day_ago) as recent_since,
    -- Reaches the start of last month, and a fortnight before anything recent.
    days_before(as_of, 63) as history_since
from moments
