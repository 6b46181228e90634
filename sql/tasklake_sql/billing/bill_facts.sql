-- One row: where the bill's money went, what its file leaves open, and how it was matched to the lake.
with lines as (
    select *, billed_usd + credits_usd as net_usd, left_out_as is null as is_compared from placed_lines
),

left_out as (
    select
        left_out_as as reason,
        sum(billed_usd) as billed_usd,
        sum(credits_usd) as credits_usd,
        list_sort(list_distinct(list(case left_out_as
            when 'other services' then service
            when 'other months' then month_name(month)
        end))) as names
    from lines
    where left_out_as not in ('total', 'other projects')
    group by left_out_as
),

unbilled as (
    select project
    from lake_projects as lake
    where $bill_project is null and not exists (
        from bill_projects as billed
        where list_has_any(billed.spellings, lake.spellings) or match = 'assumed' or billed.project is null
    )
),

usage as (
    select
        list(distinct model) filter (where is_shared) as sharing_models,
        sum(billed_usd) filter (where model is null) as unmatched_usd,
        sum(billed_usd) filter (where not is_standard) as other_tiers_usd,
        sum(introductory_usd) as introductory_usd,
        list(distinct model) filter (where introductory_usd <> 0) as introductory_models,
        list(distinct model) filter (where lacks_introductory_credit) as uncredited_models
    from billed_usage
)

select
    sum(net_usd) as net_usd,
    sum(if(line_type in ('use', 'credit'), net_usd, 0)) as before_tax_usd,
    (select list(net_usd) from lines where line_type = 'total') as stated_totals,
    0.01 + 0.005 * sum(if(is_in_cents, row_count, 1)) as rounding_usd,
    sum(if(is_compared or left_out_as = 'other projects', billed_usd, 0)) as compared_usd,
    sum(if(is_compared or left_out_as = 'other projects', credits_usd, 0)) as compared_credits_usd,
    (select list(left_out order by reason) from left_out) as left_out,
    sum(billed_usd) filter (where is_compared and month_of_invoice <> $month) as invoiced_later_usd,
    list(distinct stated_currency) filter (where stated_currency not in ('USD', 'US$', '$')) as currencies,
    list_sort(list(distinct units_per_dollar)) as exchange_rates,
    bool_and(coalesce(stated_currency, '$') = '$' and exchange_rate is null) as lacks_currency,
    count(month) = 0 as lacks_month,
    min(first_day) filter (where month = $month) as first_day,
    max(last_day) filter (where month = $month) as last_day,
    greatest(min(lines.first_day) filter (where month = $month) - $month, 0)
        + greatest(last_day($month) - max(lines.last_day) filter (where month = $month), 0) as missing_days,
    bool_and(project is null) filter (where is_compared) as lacks_project,
    bool_or(tokens is null and token_kind <> 'other' and is_compared) as lacks_tokens,
    not bool_or(shows_credits) and bool_or(line_type = 'credit') as takes_negatives_as_credits,
    not bool_or(shows_credits or line_type = 'credit') as lacks_credits,
    bool_or(is_order_assumed) as is_order_assumed,
    bool_and(is_in_cents) as is_in_cents,
    bool_or(is_amount_shortened and is_compared) as is_amount_shortened,
    (select any_value([project, unseen_projects[1]]) from bill_projects where match = 'assumed') as assumed_project,
    (select list(project order by project) from unbilled) as unbilled_projects,
    unnest(any_value(usage))
from lines, usage
where line_type <> 'total'
