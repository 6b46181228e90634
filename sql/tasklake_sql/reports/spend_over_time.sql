-- One row per period, with backlog apart: the tokens and dollars that fall in it.
with spent as materialized (
    from cost_by('period_groups')
),

bounds as (
    select
        greatest(least(min(watched_since), (select min(spent_at) from spend_entries)), getvariable('since')::timestamptz)
            as first_moment,
        least(max(watched_until), getvariable('until')::timestamptz - interval 1 microsecond) as last_moment
    from scope_freshness
),

quiet as (
    select distinct period_of(moment) as period
    from (
        select unnest(generate_series(first_moment, last_moment, period_step()) || [last_moment]) as moment
        from bounds
        where first_moment <= last_moment
    )
    where period not in (select period from spent) and period > (select min(period) from spent)
),

every_period as (
    from spent
    union all by name
    select
        period,
        false as is_backlog,
        0 as tokens,
        0 as cost_usd,
        0 as unpriced_tokens,
        0 as metered_tokens,
        0 as estimated_tokens,
        0 as assumed_model_tokens,
        0 as backlog_tokens
    from quiet
    where getvariable('is_grouped') is not true
)

select
    *,
    -- Without an export, a period's estimated spend shows up in a later one.
    period in (select period_of(finished_at) from export_runs where outcome = 'succeeded') as has_export
from every_period
