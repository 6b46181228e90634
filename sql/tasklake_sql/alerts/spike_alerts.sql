-- One row per recent day that cost far more than the median of the 14 before it, with the tree that spent most.
with export_days as (
    select day, day - lag(day) over (order by day) as covered_days
    from (select distinct lake_day(finished_at) as day from export_runs where outcome = 'succeeded')
),

spend as (
    select day, sum(cost_usd) as amount_usd, unnest(basis_facts(basis, tokens, cost_usd))
    from spend_quarters
    where label is null and not is_backlog and basis <> 'unreported'
    group by day
),

-- A day's spend is known if it has some, or an export other than the first ran on it.
known_days as (
    select
        days.*,
        -- An estimate holds all that a task spent between two exports. If those were days apart, a day has only its share.
        coalesce(amount_usd - estimated_usd + estimated_usd / coalesce(covered_days, 1), 0)::double as own_usd
    from (from spend full join (select day from export_days where covered_days is not null) using (day)) as days
    asof left join export_days on days.day <= export_days.day
),

spikes as (
    select known_days.*, median(own_usd) over earlier as median_usd, count(*) over earlier as known_day_count
    from known_days
    cross join alert_clock
    cross join alert_limits
    window earlier as (order by day range between interval 14 days preceding and interval 1 day preceding)
    qualify day >= lake_day(recent_since)
        and known_day_count >= 3
        and own_usd >= spike_usd
        and own_usd >= spike_factor * median_usd
),

dearest as (
    select day, root_key as top_key, sum(cost_usd) as top_usd
    from recent_spend
    inner join (select day, start_of_lake_day(day) as starts_at, start_of_lake_day(day + 1) as ends_at from spikes)
        on spent_at >= starts_at and spent_at < ends_at
    group by day, root_key
    qualify row_number() over (partition by day order by top_usd desc nulls last, root_key) = 1
)

select day::varchar as subject, timezone('UTC', day::timestamp) as period, * exclude (own_usd)
from spikes
left join dearest using (day)
