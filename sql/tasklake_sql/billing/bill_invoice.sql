-- One row: what the bill charges for the tasks' own usage, after credits and before tax, and what it charges for the rest.
with credited as (
    select
        *,
        -- Any of a model's lines may carry its introductory credit, so they all share its credits.
        if(
            has_own_credit,
            part_of(billed_usd, sum(billed_usd + credits_usd) over of_model / nullif(sum(billed_usd) over of_model, 0)),
            billed_usd + credits_usd + introductory_usd
        ) as net_usd
    from billed_usage
    window of_model as (partition by model)
),

-- The credits that go with no usage are spread over all of it.
totals as (
    select
        coalesce(sum(billed_usd + credits_usd), 0) as all_usd,
        least(sum(if(billed_usd >= 0, billed_usd + credits_usd, 0)) / nullif(sum(if(billed_usd > 0, net_usd, 0)), 0), 1) as paid_share
    from credited
),

tiers as (
    select
        model, token_kind, is_long, is_standard,
        if(count(billed_tokens) = count(*), sum(billed_tokens), null) as tokens,
        sum(net_usd) as net_usd
    from credited
    where model is not null and token_kind <> 'other' and billed_usd > 0
    group by all
),

-- Tasks are taken to run at the standard rate, so only what exceeds those SKUs comes from Priority or batch ones.
taken as (
    select
        tiers.*,
        metered_tokens + estimated_tokens as used_tokens,
        greatest(least(used_tokens - (sum(tokens) over tier - tokens), tokens), 0) as taken_tokens
    from tiers
    inner join compared_tiers using (model, token_kind, is_long)
    window tier as (partition by model, token_kind, is_long order by is_standard desc)
),

-- Its SKUs name no model, and count no tokens, so the lake's cost says how much of it was the tasks'.
grounding as (
    select
        part_of(sum(net_usd), least((select coalesce(sum(cost_usd), 0) from compared_tiers where token_kind = 'other') / sum(billed_usd), 1))
            as net_usd
    from credited
    where token_kind = 'other' and sku ilike '%grounding%' and billed_usd > 0
),

of_tasks as (
    select
        coalesce(sum(part_of(net_usd, taken_tokens / nullif(tokens, 0))) filter (where tokens > 0), 0)
            + coalesce((from grounding), 0) as net_usd,
        coalesce(sum(taken_tokens) filter (where tokens > 0), 0) as billed_tokens,
        list(distinct model order by model) filter (where coalesce(tokens, 0) = 0 and used_tokens > 0) as uncounted_models
    from taken
),

lines as (
    select
        list(distinct coalesce(stated_currency, '$')) as currencies,
        if(
            min(units_per_dollar) = max(units_per_dollar), min(units_per_dollar),
            sum(billed_usd::double * units_per_dollar) / nullif(sum(billed_usd), 0)
        ) as units_per_dollar
    from placed_lines
    where line_type = 'use'
)

select
    greatest(least(part_of(of_tasks.net_usd, paid_share), all_usd), 0) as tasks_usd,
    greatest(all_usd - tasks_usd, 0) as rest_usd,
    tokens,
    tokens - billed_tokens as unbilled_tokens,
    uncounted_models,
    lines.*
from of_tasks, totals, lines
cross join (select coalesce(sum(metered_tokens + estimated_tokens), 0) as tokens from compared_tiers)
