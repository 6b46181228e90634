-- One row per model and location that is wanted, span of time and tier: the rate that is `applied`, and the `built_in`
-- one. Only a version or a date may follow an id, so a tuned model is never taken for its base.
--: materialize = true
with wanted as (
    select model, location, bool_and(is_for_savings) as is_for_savings
    from (
        -- `savings` asks what each would cost in global, and --as-model what another would cost in each place.
        select unnest([model, model, compared_model()]) as model, unnest([location, 'global', location]) as location,
            unnest([false, true, false]) as is_for_savings
        from applied_models
        union all
        select compared_model(), 'global', true
    )
    where model is not null
    group by model, location
),

spellings as (
    select
        model,
        location,
        regexp_replace(lower(model), '@[a-z0-9]+$', '') as unversioned,
        -- Such as -002, -20260115, -2026-01-15, -01-15 and -01-2026.
        regexp_replace(unversioned, '-(0\d\d|20\d{6}|20\d\d-\d\d-\d\d|[01]\d-([0-3]\d|20\d\d))$', '') as undated
    from wanted
),

ids as (
    select ids.model, location, distance, unnest([id, aliases.model]) as id, unnest([false, true]) as is_alias
    from (select *, unnest([lower(model), unversioned, undated]) as id, unnest([1, 2, 3]) as distance from spellings) as ids
    left join model_aliases as aliases using (id)
    where distance < 3 or takes_dates is not false
),

-- The nearest id wins. Among its rates, the price file's come first, and among those a location's own.
candidates as (
    select ids.model, ids.location, rate, min((distance, is_alias, is_built_in, rate.location is null)) as rank
    from ids
    inner join price_list as rate on rate.model = id and coalesce(rate.location, ids.location) = ids.location
    group by all
),

-- Time and the sizes of prompts are cut wherever any candidate starts or ends.
edges as (
    select distinct
        model,
        location,
        unnest([rate.effective_from, rate.effective_until, '0001-01-01 00:00:00Z', '9999-12-31 00:00:00Z']) as moment,
        unnest([rate.min_input_tokens - 1, rate.max_input_tokens, -1, 9223372036854775807]) as size
    from candidates
),

spans as (
    select *, lead(effective_from) over (partition by model, location order by effective_from) as effective_until
    from (select distinct model, location, moment as effective_from from edges)
),

tiers as (
    select *, lag(max_input_tokens) over (partition by model, location order by max_input_tokens) + 1 as min_input_tokens
    from (select distinct model, location, size as max_input_tokens from edges)
),

cells as (
    select
        spans.*,
        min_input_tokens,
        max_input_tokens,
        arg_min(rate, rank) as applied,
        arg_min(rate, rank) filter (where rate.is_built_in) as built_in
    from spans
    inner join tiers using (model, location)
    left join candidates
        on candidates.model = spans.model and candidates.location = spans.location
        and effective_from >= rate.effective_from and effective_from < rate.effective_until
        and min_input_tokens between rate.min_input_tokens and rate.max_input_tokens
    where effective_until is not null and min_input_tokens is not null
    group by all
)

select
    model, location, effective_from, effective_until, min_input_tokens, max_input_tokens, is_for_savings,
    -- Where no rate applies, these still name the nearest.
    coalesce(applied.model, nearest.model) as priced_as,
    coalesce(applied.source, nearest.source) as price_source,
    applied,
    built_in
from cells
inner join wanted using (model, location)
inner join (select model, location, arg_min(rate, rank) as nearest from candidates group by all) using (model, location)
