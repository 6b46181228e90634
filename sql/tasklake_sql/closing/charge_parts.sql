-- One row per month, payer and group of --by for its own usage and its share, and one per correction, by month of usage
-- and cause. They are in the currency of the charge, and add up to it exactly.
--: materialize = true
with owed as (
    select
        month, usage_month, payer, by_group, currency, rate, units_in_one, allocate, part_usd,
        amount - coalesce(lag(amount) over statements, 0) as change,
        -- Cost with no payer is not charged and then given back: it is only what is left of it.
        if(payer is null and month = usage_month, 0, allocated_usd - coalesce(lag(allocated_usd) over statements, 0)) as share_usd,
        -- An invoice stays the same, so any change of its month's cost changes what each dollar is charged.
        coalesce((rate - lag(rate) over statements) * lag(part_usd) over statements, 0) as reshared
    from owed_amounts
    where is_chosen
    window statements as (partition by usage_month, payer, by_group order by month)
    qualify month in (select month from statement_rows)
),

own as (
    select month, usage_month, payer, by_group, coalesce(cause, 'own') as cause, sum(cost_usd) as cost_usd,
        sum(unpriced_tokens)::bigint as unpriced_tokens
    from statement_rows
    where is_chosen
    group by all
),

exact as (
    select owed.*, cause, unpriced_tokens, at_rate(coalesce(cost_usd, 0), rate) as exact_amount
    from owed
    inner join own on (own.month, own.usage_month, own.payer, own.by_group)
        is not distinct from (owed.month, owed.usage_month, owed.payer, owed.by_group)

    union all

    select *, unnest(['allocation', 'invoice', 'rounding']), 0, unnest([at_rate(share_usd, rate), reshared::decimal(38, 9), 0])
    from owed
),

-- Each is rounded by itself. What is then missing goes to the share, or else to the largest.
rounded as (
    select
        *,
        round(exact_amount * units_in_one)::bigint * (1000 // units_in_one) * 0.001 as nearest,
        row_number() over (
            charge order by cause = 'allocation' and exact_amount <> 0 desc, abs(exact_amount) desc, cause <> 'own', cause <> 'rounding', cause
        ) as place,
        (nearest + if(place = 1, change - sum(nearest) over charge, 0))::decimal(18, 3) as amount
    from exact
    window charge as (partition by month, usage_month, payer, by_group)
)

select
    month, payer, by_group, currency, usage_month,
    if(month = usage_month, null, cause) as cause,
    amount,
    if(month = usage_month, change - amount, 0)::decimal(18, 3) as share,
    if(month = usage_month, unpriced_tokens, 0) as unpriced_tokens,
    if(month = usage_month, part_usd - share_usd, 0) as usage_usd,
    month = usage_month and part_usd <> 0 as has_cost
from rounded
where if(
    month = usage_month,
    cause = 'own' and (payer is not null or allocate is null or change <> 0 or unpriced_tokens > 0),
    change <> 0 and amount <> 0
)
order by month, usage_month desc, abs(amount) desc, cause, payer, by_group
