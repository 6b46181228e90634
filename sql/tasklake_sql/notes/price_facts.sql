-- One row: the totals of the spend that a report covers, and how it was priced.
--: [parameters]
--: entries = { type = "varchar", meaning = "The relation that the report names as `covers.entries`." }
with usage as (
    select
        model, location, price_source, model_source, is_assumed, basis,
        any_value(priced_as) as priced_as,
        max(regional_premium) as premium,
        sum(columns(['tokens', 'cost_usd', 'unpriced_extra_tokens', 'unpriced_grounding_count'])),
        sum(columns(['auxiliary_tokens', 'compaction_tokens', 'extra_billable_tokens'])),
        sum(if(is_metered, null, tokens)) as tokens_without_calls,
        sum(if(is_metered and search_prompts is null, tokens, null)) as tokens_without_details,
        sum(if(is_deferred, tokens, null)) as deferred_tokens,
        sum(if(is_model_uncertain, tokens, null)) as uncertain_tokens,
        sum(audio_input_tokens + media_output_tokens) as media_tokens,
        sum(search_prompts + maps_prompts + other_grounding_count) as grounding_count
    from query_table($entries)
    group by model, location, price_source, model_source, is_assumed, basis
),

marked as (
    select *, basis = 'unpriced' as is_unpriced, (model, tokens) as pair, (-tokens, model) as place from usage
)

select
    sum(columns(['tokens', 'cost_usd', 'unpriced_extra_tokens', 'unpriced_grounding_count', 'uncertain_tokens'])),
    sum(columns(['auxiliary_tokens', 'compaction_tokens', 'extra_billable_tokens', 'tokens_without_calls'])),
    sum(columns(['deferred_tokens', 'tokens_without_details'])) filter (where not is_unpriced),
    sum(cost_usd) filter (where basis = 'estimated') as estimated_usd,
    sum(if(is_unpriced, tokens, 0)) as unpriced_tokens,
    sum(if(is_assumed, tokens, 0)) as assumed_model_tokens,
    [min(model) filter (where is_unpriced), max(model) filter (where is_unpriced)] as unpriced_models,
    bool_or(model is null) as has_no_model,
    sum(tokens) filter (where model is null) as no_model_tokens,
    list(pair order by place) filter (where is_unpriced and model is not null and priced_as is null) as unknown_models,
    list(pair order by place) filter (where is_unpriced and priced_as is not null) as uncovered_models,
    list(pair order by place) filter (where is_assumed and model_source = 'default_model') as default_models,
    list(pair order by place) filter (where is_assumed and model_source = 'agent') as earlier_models,
    sum(tokens) filter (where is_assumed and model_source = 'agent') as earlier_tokens,
    sum(grounding_count) - sum(unpriced_grounding_count) as priced_grounding_count,
    list_sort(list(distinct coalesce(model, 'no model')) filter (where unpriced_grounding_count > 0)) as grounding_models,
    bool_or(not is_unpriced and priced_as like 'claude%') as has_claude,
    list(struct_pack(model, location, priced_as, source := price_source, premium, tokens, media_tokens))
        filter (where not is_unpriced) as priced
from marked
