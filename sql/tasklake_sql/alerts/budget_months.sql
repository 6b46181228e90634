-- One row per month that a budget is worked out for: the last export's, the one before, and any that the dates touch.
-- The dates name months in the report's zone, but each is cut in the lake's.
with span as (
    select
        *,
        -- With $is_cut_at_dates, no month is asked for that the lake does not cover.
        date_trunc('month', greatest(local_day($since), if($is_cut_at_dates or $since is null, lake_day(first_at), null)))
            as first_asked,
        date_trunc('month', least(local_day($until - interval 1 microsecond), if($is_cut_at_dates or $until is null, lake_day(as_of), null)))
            as last_asked
    from (select *, coalesce((select min(quarter) from spend_quarters), as_of) as first_at from alert_clock)
),

months as (
    select
        *,
        unnest(generate_series(
            least(first_asked, last_asked, this_month - interval 1 month), greatest(last_asked, this_month), interval 1 month
        )) as first_day
    from span
)

select
    first_day::date as month,
    start_of_lake_day(first_day) as starts_at,
    start_of_lake_day(first_day + interval 1 month) as ends_at,
    as_of,
    if(has_dates(), first_day between least(first_asked, last_asked) and last_asked, first_day = this_month) as is_asked
from months
