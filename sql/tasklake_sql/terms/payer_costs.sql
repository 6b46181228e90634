-- One row per month of the lake's zone and payer: the cost of its spend as it is priced now, with its share of the cost
-- that has no payer. A closed month goes by the payers and the sharing of its close.
with by_month as (
    select month_name(day) as usage_month, labels_id, agent, project, sum(tokens) as tokens,
        sum(cost_usd) as cost_usd, sum(unpriced_tokens) as unpriced_tokens
    from task_costs
    group by all
),

sums as (
    select usage_month, usage_month as month, payer, payer as by_group, true as is_chosen, allocate,
        sum(tokens) as tokens, sum(cost_usd) as cost_usd, sum(unpriced_tokens)::bigint as unpriced_tokens
    from with_payers('by_month', labelled := 'line_labels', paid_by := 'closed_terms')
    group by all
)

select
    month,
    shared.payer,
    if(sums.cost_usd is null and allocated_usd = 0, null, shared.cost_usd + allocated_usd) as cost_usd,
    unpriced_tokens,
    month in (select month from standing_closes) as is_closed
from with_shares('sums') as shared
inner join sums using (month)
where sums.payer is not distinct from shared.payer
order by month, shared.payer
