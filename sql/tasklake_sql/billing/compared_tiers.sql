-- One row per model (or unmatched SKU), kind of token and tier, with the bill's figures beside the lake's.
with billed as (
    select
        model,
        if(model is null, sku, null) as sku,
        token_kind,
        is_long,
        if(count(billed_tokens) = count(*), sum(billed_tokens), null) as billed_tokens,
        sum(billed_usd) as billed_usd,
        sum(credits_usd) as credits_usd,
        list(billed_usage.sku) as skus
    from billed_usage
    group by model, 2, token_kind, is_long
),

-- Tiers are compared apart only where the bill has a line for long prompts. Not every model has one.
metered as (
    select
        usage.model,
        usage.token_kind,
        tiered.model is not null and usage.is_long as is_long,
        sum(metered_tokens) as metered_tokens,
        sum(estimated_tokens) as estimated_tokens,
        sum(unpriced_tokens) as unpriced_tokens,
        sum(cost_usd) as cost_usd,
        flatten(list(bases)) as bases
    from metered_usage as usage
    left join (from billed where is_long) as tiered using (model, token_kind)
    group by all
)

select
    model,
    sku,
    token_kind,
    is_long,
    if(skus is null, 0, billed_tokens) as billed_tokens,
    coalesce(metered_tokens, 0) as metered_tokens,
    coalesce(estimated_tokens, 0) as estimated_tokens,
    coalesce(unpriced_tokens, 0) as unpriced_tokens,
    coalesce(billed_usd, 0) as billed_usd,
    coalesce(credits_usd, 0) as credits_usd,
    cost_usd,
    coalesce(bases, []) as bases,
    skus
from billed
full join metered using (model, token_kind, is_long)
