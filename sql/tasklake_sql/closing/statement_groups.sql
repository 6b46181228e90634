-- One row per group of --by on the statement of $month, in cents that add up both across and down. Periods are in order,
-- and within each the dearest group comes first, and one with no name last.
with groups as (
    select
        struct_pack(*columns(key_columns($by))) as by_group,
        sum(cost_usd) filter (where line = 'usage') as usage_usd,
        sum(cost_usd) filter (where line = 'adjustment') as adjustment_usd,
        sum(cost_usd) as total_usd,
        coalesce(sum(allocated_usd), 0) as share_usd,
        coalesce(sum(allocated_usd) filter (where line = 'usage'), 0) as usage_share_usd,
        sum(tokens)::bigint as tokens,
        unpriced_among(line, unpriced_tokens) as unpriced_tokens
    from statement
    group by all
),

rounded as (
    select
        groups.*,
        whole_cents(usage_usd, all_usage, true, by_group) as usage,
        whole_cents(adjustment_usd, all_adjustments, true, by_group) as adjustments,
        case when share_usd = 0 then 'keeps' when share_usd = -total_usd then 'gives' else 'takes' end as role
    from groups
    cross join sheet_totals
),

-- A group that gives all its cost away gives it as it is shown, so that no cent is left there. The takers share the gap.
pools as (
    select
        nearest_cent(sum(share_usd)) + sum(if(role = 'gives', usage + adjustments, 0)) as pool,
        ((pool - sum(if(role = 'takes', share_usd, 0))) / greatest(count_if(role = 'takes'), 1))::decimal(38, 9) as gap_usd
    from rounded
)

select
    by_group, usage_usd, usage_share_usd, usage, adjustments, tokens, unpriced_tokens,
    case role
        when 'keeps' then 0
        when 'gives' then -(usage + adjustments)
        else whole_cents(share_usd + gap_usd, pool, role, by_group)
    end as allocated
from rounded
cross join pools
order by period_in(by_group, $by), json_contains(to_json(by_group), 'null'), total_usd desc nulls last, tokens desc, by_group
