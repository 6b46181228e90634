-- One row per task with any reported spend: what it alone spent.
with adjustments as (
    select
        id,
        any_value(remainders.amount) filter (where measure = 'tokens') as tokens,
        any_value(remainders.amount) filter (where measure = 'tool_calls') as tool_calls,
        any_value(stray_shares.amount) filter (where measure = 'tokens') as stray_tokens,
        any_value(stray_shares.amount) filter (where measure = 'tool_calls') as stray_tool_calls,
        bool_or(is_doubtful or stray_shares.amount is not null) filter (where measure = 'tokens') as is_doubtful
    from remainders
    full join stray_shares using (id, measure)
    group by id
)

select
    id,
    try_cast(coalesce(adjustments.tokens, figures.tokens) - coalesce(stray_tokens, 0) as bigint) as own_tokens,
    try_cast(coalesce(adjustments.tool_calls, figures.tool_calls) - coalesce(stray_tool_calls, 0) as bigint)
        as own_tool_calls,
    case
        when own_tokens is null then 'unreported'
        when is_doubtful then 'includes_unreported'
        when is_outdated then 'outdated_ledger'
        when kind = 'line' then 'ancestor_ledger'
        else 'own_ledger'
    end as spend_source
from figures
left join adjustments using (id)
