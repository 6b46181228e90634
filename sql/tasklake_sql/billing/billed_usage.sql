-- One row per row of shared_skus. Google bills an introductory price at the full rate, and gives half back as a credit.
-- That half is part of the rate, so it moves from the credits to what was billed, whichever line carried it.
--: materialize = true
with offers as (
    -- An introductory rate is one that later doubles.
    select now.model as listed_as, any_value(now.input) as input, min(later.effective_from) as offer_ends_at
    from price_list as now
    inner join price_list as later using (model, min_input_tokens, is_built_in)
    where is_built_in and min_input_tokens = 0 and now.input > 0 and later.input = 2 * now.input
        and now.effective_from <= $since and now.effective_until > $since and later.effective_from > $since
    group by now.model
),

halves as (
    select
        *,
        if(offer_ends_at is not null and token_kind <> 'other', part_of(billed_usd, 0.5), 0) as half_usd,
        sum(half_usd) over by_model as due_usd,
        -sum(credits_usd) over by_model as credited_usd
    from shared_skus
    left join offers using (listed_as)
    window by_model as (partition by model)
),

-- The model's own credits must reach that half. Else those of no model must come to just what is still due.
found as (
    select
        *,
        due_usd > 0 and credited_usd >= due_usd * 0.99 as has_own_credit,
        sum(if(has_own_credit, 0, half_usd)) over () as still_due_usd,
        sum(if(model is null, -credits_usd, 0)) over () as loose_usd,
        still_due_usd > 0 and abs(loose_usd - still_due_usd) <= still_due_usd * 0.01 as has_loose_credit,
        if(has_own_credit or has_loose_credit, -half_usd, 0) as introductory_usd
    from halves
)

select
    model, listed_as, token_kind, is_long, is_standard, is_regional, sku, is_shared, billed_tokens,
    billed_usd + introductory_usd as billed_usd,
    credits_usd - introductory_usd as credits_usd,
    introductory_usd,
    has_own_credit,
    offer_ends_at,
    coalesce(bool_or(
        introductory_usd = 0 and token_kind = 'input' and is_standard and not is_long
        and per_million(found.billed_usd, billed_tokens) > 1.5 * input
    ) over (partition by model), false) as lacks_introductory_credit
from found
