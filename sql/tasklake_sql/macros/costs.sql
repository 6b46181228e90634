-- Entries or sums of spend, with their cost. Their dollars are NULL where no rate applies.
-- input_usd, cached_input_usd, output_usd and grounding_usd add up to cost_usd.
create macro with_costs(spend) as table
with rated as not materialized (
    select
        entries.* replace (choices.model as model, choices.location as location),
        -- Backlog may be older than what is known of its agent.
        choices.is_assumed or (is_backlog and model_source is not distinct from 'agent') as is_assumed,
        model_source, rates.priced_as, rates.price_source, rates.premium, rates.list, rates.net
    from query_table(spend) as entries
    left join applied_models as choices
        on choices.model_key = coalesce(entries.model, '')
        and choices.agent_key = coalesce(entries.model_agent_key, '')
        and choices.location_key = coalesce(entries.location, '')
        and spent_at >= choices.started_at
        and spent_at < choices.ended_at
    left join unit_rates as rates
        on rates.model = choices.model
        and rates.location = choices.location
        and applies(rates, most_prompt_tokens)
)

select
    task_key, root_key, goal_task_key, project, agent, model, status, spent_at, is_metered, is_backlog,
    tokens, input_tokens, cached_tokens, output_tokens, tool_use_tokens,
    is_assumed,
    priced_as,
    price_source,
    case when net.input is null then 'unpriced' when is_metered then 'metered' else 'estimated' end as basis,
    entry_cost(net) as cost_usd,
    entry_number,
    location,
    model_source,
    entry_cost(list) as list_cost_usd,
    grounding_cost(net) as grounding_usd,
    if(is_metered, input_cost(net), times(tokens, net.estimated_input)) as input_usd,
    if(is_metered, cached_input_cost(net), times(0, net.input)) as cached_input_usd,
    if(is_metered, output_cost(net), times(tokens, net.estimated_output)) as output_usd,
    premium as regional_premium,
    audio_input_tokens, audio_cached_tokens, media_output_tokens,
    search_prompts, search_queries, maps_prompts, maps_queries, other_grounding_count,
    auxiliary_tokens, compaction_tokens, extra_billable_tokens,
    coalesce(auxiliary_tokens + compaction_tokens + extra_billable_tokens, 0) as unpriced_extra_tokens,
    coalesce(
        other_grounding_count - if(net.retrieval_prompt is null, 0, coalesce(retrieval_prompts, 0))
        + unpriced_prompts(search_prompts, search_queries, net.search_prompt, net.search_query)
        + unpriced_prompts(maps_prompts, maps_queries, net.maps_prompt, net.maps_query),
        0
    ) as unpriced_grounding_count,
    is_model_uncertain,
    is_deferred,
    entry_count,
    backlog_since,
    retrieval_prompts,
    cacheable_tokens,
    is_in_retry_loop,
    most_prompt_tokens,
    times(cacheable_tokens, greatest(net.input, net.cached_input) - net.cached_input) as cacheable_usd
from rated;

-- Whether a row of unit_rates is for an entry's time, and for a prompt of this size. An estimate takes the lowest tier.
create macro applies(rates, prompt_tokens) as
    spent_at >= rates.effective_from and spent_at < rates.effective_until
    and coalesce(prompt_tokens, 0) between rates.min_input_tokens and rates.max_input_tokens;

-- What an entry costs beyond another cost for it. Dearer rates save nothing, and a correction takes a saving back.
create macro saving_beside(compared_usd) as if(abs(compared_usd) > abs(cost_usd), 0, cost_usd - compared_usd);

-- The id of the model of --as-model.
create macro compared_model() as last_segment(trim($as_model));

-- What an entry costs in all.
create macro entry_cost(rates) as if(
    is_metered,
    input_cost(rates) + cached_input_cost(rates) + output_cost(rates) + grounding_cost(rates),
    times(tokens, rates.estimated_input + rates.estimated_output)
);

-- What a metered entry costs in uncached input.
create macro input_cost(rates) as if(
    audio_input_tokens > 0,
    times(input_tokens - cached_tokens - (audio_input_tokens - audio_cached_tokens), rates.input)
        + times(audio_input_tokens - audio_cached_tokens, rates.audio_input),
    times(input_tokens - cached_tokens, rates.input)
);

-- What a metered entry costs in cached input.
create macro cached_input_cost(rates) as if(
    audio_cached_tokens > 0,
    times(cached_tokens - audio_cached_tokens, rates.cached_input) + times(audio_cached_tokens, rates.cached_audio_input),
    times(cached_tokens, rates.cached_input)
);

-- What a metered entry costs in output and thinking.
create macro output_cost(rates) as if(
    media_output_tokens > 0,
    times(output_tokens - media_output_tokens, rates.output) + times(media_output_tokens, rates.media_output),
    times(output_tokens, rates.output)
);

-- What an entry costs in grounding. A kind with no rate adds nothing, and is counted as unpriced.
create macro grounding_cost(rates) as case
    when rates.input is null then null
    when search_prompts + maps_prompts > 0 or retrieval_prompts > 0
        then times(search_prompts, coalesce(rates.search_prompt, 0)) + times(search_queries, coalesce(rates.search_query, 0))
        + times(maps_prompts, coalesce(rates.maps_prompt, 0)) + times(maps_queries, coalesce(rates.maps_query, 0))
        + times(retrieval_prompts, coalesce(rates.retrieval_prompt, 0))
    else 0::decimal(38, 18)
end;

-- Grounded prompts that have no rate, or whose rate is by the query when the server counted no queries.
create macro unpriced_prompts(prompts, queries, prompt_rate, query_rate) as
    if(prompt_rate is null and (query_rate is null or queries = 0), prompts, 0);

-- Dollars for a count of tokens, prompts or queries. An unknown count adds none, and an unknown rate gives NULL.
create macro times(amount, rate) as (coalesce(amount, 0)::decimal(19, 0) * rate)::decimal(38, 18);

-- Dollars for one token, from a rate per million. Rounding here, and nowhere later, keeps every sum exact.
create macro per_token(rate, factor) as
    ((rate::decimal(19, 12) * factor::decimal(19, 12))::decimal(20, 12) * 0.000001)::decimal(18, 18);

-- What is left of a row of the price list after its discount, which only the net side (1) has.
create macro share_paid(rate, is_net) as 1 - is_net * coalesce(rate.discount_share, 0);

-- Dollars for one grounded prompt or query, from a rate per thousand.
create macro per_use(rate, factor) as (rate::decimal(19, 8) * factor::decimal(7, 6) * 0.001)::decimal(18, 15);

-- The cost_basis of entries that have these bases.
create macro basis_of(has_metered, has_estimated, has_unpriced) as case
    when has_metered::int + has_estimated::int + has_unpriced::int > 1 then 'mixed'
    when has_metered then 'metered'
    when has_estimated then 'estimated'
    when has_unpriced then 'unpriced'
end;

-- The cost_basis of a group of priced entries.
create macro basis_of_group(basis) as
    basis_of(bool_or(basis = 'metered'), bool_or(basis = 'estimated'), bool_or(basis = 'unpriced'));
