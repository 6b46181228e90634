-- One row per period, and group of --by: the tokens and dollars that fall in it.
with spent as materialized (
    select unnest(by_group), *
    from cost_by('chosen_sums', led_by('period', $by))
),

quiet as (
    select period
    from periods_between(
        least((select min(watched_since) from scope_freshness), (select min(spent_at) from task_costs)),
        (select max(watched_until) from scope_freshness)
    )
    where period not in (select period from spent) and period > (select min(period) from spent)
        and list_has_all(['period'], $by)
),

every_period as (
    from spent
    union all by name
    select
        period,
        0 as tokens,
        0 as cost_usd,
        0 as unpriced_tokens,
        0 as metered_tokens,
        0 as estimated_tokens,
        0 as assumed_model_tokens,
        0 as backlog_tokens,
        0 as backlog_usd,
        0 as list_cost_usd,
        0 as grounding_usd,
        0 as unpriced_extra_tokens,
        0 as unpriced_grounding_count
    from quiet
)

select
    * exclude (
        by_group, unpriced_models, what_if_usd, what_if_gaps,
        list_cost_usd, grounding_usd, unpriced_extra_tokens, unpriced_grounding_count
    ),
    -- Without an export, a period's estimated spend shows up in a later one.
    period in (select period_of(finished_at) from export_runs where outcome = 'succeeded') as has_export,
    list_cost_usd,
    grounding_usd,
    unpriced_extra_tokens,
    unpriced_grounding_count
from every_period
order by period, cost_usd desc nulls last, tokens desc, by_group
