-- One row: the totals of the close at hand, the export and rates behind them, and what it leaves out.
with totals as (
    select
        coalesce(sum(tokens), 0) as tokens,
        if(count(*) = 0, 0, sum(cost_usd)) as cost_usd,
        coalesce(sum(cost_usd) filter (where line = 'adjustment'), 0) as adjustment_usd,
        coalesce(sum(cost_usd) filter (where basis = 'estimated'), 0) as estimated_usd,
        unpriced_among(line, if(basis = 'unpriced', tokens, 0)) as unpriced_tokens
    from just_frozen
),

unpriced as (
    select model, unpriced_among(line, tokens) as tokens
    from just_frozen
    where basis = 'unpriced'
    group by model
    having bool_or(line = 'usage') or sum(just_frozen.tokens) > 0
),

-- Earlier months with spend, which this close leaves open for good.
passed as (
    select distinct month_name(local_day(quarter)) as month
    from (select distinct quarter_of(spent_at) as quarter from task_costs where spent_at < $since)
    where month > coalesce((select latest_month from books), '')
),

never_exported as (
    select distinct parent
    from current_runs as failed
    where parent <> 'import' and not exists (
        from export_runs as good where good.outcome = 'succeeded' and starts_with(failed.parent || '/', good.parent || '/')
    )
)

select
    totals.*,
    export_run_number,
    exported_at,
    unread_task_count,
    used.rates,
    array(select (model, tokens) from unpriced order by tokens desc, model) as unpriced_models,
    array(from passed order by month) as passed_months,
    array(from never_exported order by parent) as never_exported
from totals
cross join statement_sources
cross join rates_of('just_frozen') as used
