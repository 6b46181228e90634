-- One row per row of owed_costs: what the group owes for that month by then, in whole cents or yen. A month with an
-- invoice is scaled to it. Every amount is rounded down, and the units that are then missing go to those that lost most.
--: materialize = true
with parts as (
    select
        usage_month, owed_costs.month, payer, by_group, is_chosen,
        owed_costs.cost_usd + allocated_usd as part_usd,
        sum(part_usd) over (partition by usage_month, owed_costs.month) as total_usd,
        coalesce(invoice_currency, 'USD') as currency,
        (10 ** coalesce(invoice_decimals, 2))::bigint as units_in_one,
        coalesce(invoice_amount, round(total_usd, 2)::decimal(18, 3)) * units_in_one as total_units,
        -- A double can't tell the cents of a trillion rupiah, so it holds only what the rate's whole part leaves over.
        if(invoice_amount is null, 100, floor(total_units / nullif(total_usd, 0)))::decimal(38, 0) as whole_rate,
        if(invoice_amount is null, 0, (total_units - total_usd * whole_rate) / total_usd) as rest_of_rate
    from owed_costs
    left join standing_closes on standing_closes.month = usage_month
    -- If corrections leave an invoiced month no cost to share it by, it stays with those who paid it.
    qualify invoice_amount is null or total_usd > 0
),

-- Payers are rounded first, so that each pays the same however a second --by or a filter splits it.
exact_payers as (
    select usage_month, month, payer, total_units, in_units(sum(part_usd), whole_rate, rest_of_rate) as units
    from parts
    group by usage_month, month, payer, total_units, whole_rate, rest_of_rate
),

payers as (
    select
        usage_month, month, payer,
        floor(units) + (
            row_number() over (of_month order by floor(units) - units, payer) <= total_units - sum(floor(units)) over of_month
        )::int as payer_units
    from exact_payers
    window of_month as (partition by usage_month, month)
),

exact_groups as (
    select parts.*, payer_units, in_units(part_usd, whole_rate, rest_of_rate) as units
    from parts
    inner join payers
        on payers.usage_month = parts.usage_month and payers.month = parts.month
        and payers.payer is not distinct from parts.payer
)

select
    usage_month, month, payer, by_group, is_chosen, part_usd, currency,
    (floor(units) + (
        row_number() over (of_payer order by floor(units) - units, by_group, is_chosen)
        <= payer_units - sum(floor(units)) over of_payer
    )::int)::bigint * (1000 // units_in_one) * 0.001 as amount
from exact_groups
window of_payer as (partition by usage_month, month, payer)
