-- One row per month, payer or group of --by, and currency: what it is charged.
select
    month,
    unnest(charged),
    usage_amount,
    correction_amount,
    amount,
    currency,
    month in (select month from standing_closes) as is_closed,
    unpriced_tokens
from charges_from('owed_amounts', sums := 'statement_rows', dimensions := $by)
order by month, currency, period_in(charged, dimensions_or(['payer'])), amount desc nulls last, charged
