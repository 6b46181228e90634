-- One row per budget and month: what is spent, its share, and a forecast for the month's end.
select
    name,
    month,
    monthly_usd,
    spent_usd,
    spent_usd::double / monthly_usd as share,
    forecast_usd,
    forecast_usd::double / monthly_usd as forecast_share,
    case
        when spent_usd >= monthly_usd then 'over'
        when unread_share > 0.01 then 'unknown'
        when forecast_usd > monthly_usd then 'at risk'
        when not is_whole then 'unknown'
        else 'within'
    end as state,
    cost_basis,
    unpriced_tokens,
    backlog_usd,
    forecast_method,
    label,
    agent,
    project
from budget_progress
where is_shown
order by month, position
