-- One row per by_group of `entries`, which are priced and have is_previous: its tokens and dollars in each of two periods,
-- and the parts of their change. A period with no spend cost 0. One whose spend is all unpriced has no known cost.
create macro changes_by_group(entries) as table
with sums as (
    select
        by_group,
        if(bool_and(is_previous), 0, sum(if(is_previous, null, cost_usd))) as cost_usd,
        if(bool_or(is_previous), sum(if(is_previous, cost_usd, null)), 0) as previous_cost_usd,
        sum(if(not is_previous, tokens, 0))::bigint as tokens,
        sum(if(is_previous, tokens, 0))::bigint as previous_tokens,
        sum(if(not is_previous and basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens,
        sum(if(is_previous and basis = 'unpriced', tokens, 0))::bigint as previous_unpriced_tokens,
        sum(if(not is_previous and is_backlog, tokens, 0))::bigint as backlog_tokens,
        sum(if(is_previous and is_backlog, tokens, 0))::bigint as previous_backlog_tokens,
        sum(if(not is_previous and basis = 'estimated', cost_usd, 0)) as estimated_usd,
        sum(if(is_previous and basis = 'estimated', cost_usd, 0)) as previous_estimated_usd,
        basis_of_group(if(is_previous, '', basis)) as cost_basis,
        basis_of_group(if(is_previous, basis, '')) as previous_cost_basis
    from query_table(entries)
    group by by_group
),

priced as (
    select
        *,
        cost_usd - previous_cost_usd as change_usd,
        -- Tokens with no rate would make the others look cheaper.
        tokens - unpriced_tokens as priced_tokens,
        previous_tokens - previous_unpriced_tokens as previous_priced_tokens
    from sums
),

split as (
    select
        *,
        case
            when change_usd is null then null
            when priced_tokens = previous_priced_tokens then change_usd
            -- A group that appears or vanishes has only one rate.
            when least(priced_tokens, previous_priced_tokens) <= 0 then 0
            -- What these tokens cost beyond the earlier average rate. Division is not exact, so it is rounded here,
            -- and the other part takes the rest.
            else (cost_usd::double - previous_cost_usd / previous_priced_tokens * priced_tokens)::decimal(28, 8)
        end as dearer_tokens_usd
    from priced
)

select *, change_usd - dearer_tokens_usd as more_tokens_usd from split;

-- What ranks a row of changes_by_group. Where one period's cost is unknown, the other's says how much is at stake.
create macro size_of_change(change) as (
    abs(coalesce(change.change_usd, change.cost_usd, change.previous_cost_usd, 0)), abs(change.tokens - change.previous_tokens)
);

-- Whether `jobs` sets its runs against those of the period before.
create macro compares_runs() as $since is not null and 'period' not in $by;
