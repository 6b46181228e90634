-- One row per model and kind of token, one per SKU that matches no model, and one per project that the lake lacks:
-- the bill against the lake's cost.
with tiers as (
    select
        *,
        metered_tokens + estimated_tokens as our_tokens,
        -- The billed tokens at our rate, less our cost. What only one side has is all quantity.
        case
            when unpriced_tokens <> 0 then null
            when bases = [] or skus is null then billed_usd - coalesce(cost_usd, 0)
            -- Divided first, as dollars times tokens can pass 38 digits.
            when our_tokens > 0 then round(cost_usd * ((billed_tokens - our_tokens) / our_tokens), 9)::decimal(38, 12)
        end as quantity_usd
    from compared_tiers
),

sums as (
    select
        model,
        token_kind,
        sku,
        if(count(billed_tokens) = count(*), sum(billed_tokens), null) as billed_tokens,
        sum(metered_tokens) as metered_tokens,
        sum(estimated_tokens) as estimated_tokens,
        sum(unpriced_tokens) as unpriced_tokens,
        sum(billed_usd) as billed_usd,
        sum(credits_usd) as credits_usd,
        coalesce(sum(cost_usd), if(flatten(list(bases)) = [], 0, null)) as cost_usd,
        if(count(quantity_usd) = count(*), sum(quantity_usd), null) as quantity_usd,
        flatten(list(bases)) as bases,
        list_sort(list_distinct(flatten(list(skus)))) as skus
    from tiers
    group by all

    union all by name

    select
        project,
        'other' as token_kind,
        sum(billed_usd) as billed_usd,
        sum(credits_usd) as credits_usd,
        0 as cost_usd,
        sum(billed_usd) as quantity_usd,
        0 as unpriced_tokens,
        list_sort(list(distinct sku)) as skus
    from placed_lines
    where left_out_as = 'other projects'
    group by project
)

select
    model,
    token_kind,
    sku,
    if(token_kind = 'other', null, billed_tokens)::bigint as billed_tokens,
    if(token_kind = 'other', null, metered_tokens)::bigint as metered_tokens,
    if(token_kind = 'other', null, estimated_tokens)::bigint as estimated_tokens,
    billed_usd,
    if((select bool_or(shows_credits or line_type = 'credit') from bill_lines), credits_usd, null) as credits_usd,
    cost_usd,
    billed_usd - cost_usd as difference_usd,
    quantity_usd as quantity_difference_usd,
    billed_usd - cost_usd - quantity_usd as rate_difference_usd,
    per_million(billed_usd, billed_tokens) as effective_rate,
    per_million(cost_usd, metered_tokens + estimated_tokens - unpriced_tokens) as our_rate,
    basis_of('metered' in bases, 'estimated' in bases, 'unpriced' in bases) as cost_basis,
    unpriced_tokens::bigint as unpriced_tokens,
    nullif(array_to_string(skus, '; '), '') as billed_as,
    project
from sums
order by project nulls first, model nulls last, sku nulls first, list_position(['input', 'cached_input', 'output', 'other'], token_kind)
