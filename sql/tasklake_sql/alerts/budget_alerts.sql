-- One row per budget that has reached a threshold, with the highest, and per budget that is heading over.
with reached as (
    select 'budget' as rule, name, month, max(threshold)::double as threshold
    from (select *, unnest(thresholds) as threshold from budget_progress)
    cross join alert_clock
    where reaches_percent(spent_usd, monthly_usd, threshold)
        -- Last month counts only where its final hours, which no earlier export showed, passed the threshold.
        and (month = this_month or not reaches_percent(spent_usd - coalesce(new_usd, 0), monthly_usd, threshold))
    group by name, month
),

heading_over as (
    select 'budget_forecast' as rule, name, month
    from budget_progress
    -- It is sent once a month, and one busy morning at the start should not use that up.
    where forecast_usd > monthly_usd and spent_usd < monthly_usd and days_gone >= 3
)

select
    rule,
    name as subject,
    spent_usd as amount_usd,
    cost_basis, estimated_usd, unpriced_tokens, backlog_usd,
    timezone('UTC', month::timestamp) as period,
    threshold,
    monthly_usd::double as ceiling,
    month as day, forecast_usd, forecast_method, label, agent, project
from (from reached union all by name from heading_over)
inner join budget_progress using (name, month)
