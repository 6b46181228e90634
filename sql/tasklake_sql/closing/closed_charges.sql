-- One row per closed month, payer and currency. It follows from the frozen lines, and from the terms that each close took.
-- Once a month's lines are lost, neither its charges nor any later ones are known.
with kept_lines as (
    from closed_lines where month < coalesce((select min(month) from lost_closes), '9999')
),

sets as (
    select labels_id as task_key, key, value from closed_labels
),

frozen_sums as (
    from (
        select
            month, line, usage_month, cause, payer, payer as by_group, true as is_chosen, allocate,
            sum(tokens) as tokens,
            sum(cost_usd) as cost_usd,
            sum(if(basis = 'unpriced', tokens, 0)) as unpriced_tokens
        from with_payers('kept_lines', labelled := 'sets', paid_by := 'closed_terms')
        group by all
    )
    where line = 'usage' or tokens <> 0 or cost_usd <> 0 or unpriced_tokens <> 0
),

frozen_costs as materialized (from with_shares('frozen_sums')),

frozen_amounts as materialized (from in_cents('frozen_costs'))

select charged.payer as payer, * from charges_from('frozen_amounts', sums := 'frozen_sums')
order by month, currency, payer
