-- One row per model, kind of token and tier: what the lake's tasks used in the bill's month, and its cost.
--: materialize = true
with sums as (
    select
        model,
        -- No sum has calls on both sides of this size.
        coalesce(input_tokens > 200000 * entry_count, false) as is_long,
        is_metered,
        basis,
        sum(tokens) as budget_tokens,
        sum(input_tokens - cached_tokens) as uncached_tokens,
        sum(cached_tokens) as cached_tokens,
        sum(output_tokens) as output_tokens,
        sum(input_usd) as input_usd,
        sum(cached_input_usd) as cached_input_usd,
        sum(output_usd) as output_usd,
        sum(grounding_usd) as grounding_usd
    from chosen_sums
    group by all
),

kinds as (
    select
        model,
        is_long,
        basis,
        round(if(is_metered, 0, budget_tokens) * $output_share) as estimated_output,
        if(is_metered, 0, budget_tokens) - estimated_output as estimated_input,
        unnest(['input', 'cached_input', 'output', 'other']) as token_kind,
        coalesce(unnest([uncached_tokens, cached_tokens, output_tokens, 0]), 0) as metered_tokens,
        unnest([estimated_input, 0, estimated_output, 0]) as estimated_tokens,
        unnest([input_usd, cached_input_usd, output_usd, grounding_usd]) as cost_usd
    from sums
)

select
    model,
    token_kind,
    is_long,
    sum(metered_tokens)::bigint as metered_tokens,
    sum(estimated_tokens)::bigint as estimated_tokens,
    sum(if(basis = 'unpriced', metered_tokens + estimated_tokens, 0))::bigint as unpriced_tokens,
    sum(cost_usd) as cost_usd,
    list(distinct basis) as bases
from kinds
where metered_tokens <> 0 or estimated_tokens <> 0 or cost_usd <> 0
group by all
