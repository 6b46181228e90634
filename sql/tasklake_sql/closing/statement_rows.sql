-- One row per month, kind of line, payer and group of --by. Where cost is shared out, the lines that the filters leave
-- out have rows too. Adjustments that cancel out within a row are left out.
-- It is read more than once.
--: materialize = true
from (
    select
        month, line, usage_month, cause, is_closed, payer, allocate, by_group, is_chosen,
        sum(tokens)::bigint as tokens,
        sum(cost_usd) as cost_usd,
        sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens,
        sum(if(basis = 'estimated', cost_usd, null)) as estimated_usd
    from lines_with_groups('statement_lines', dimensions_or(['model']))
    where is_chosen or $is_charging or $is_shared
    group by all
)
where line = 'usage' or tokens <> 0 or cost_usd <> 0 or unpriced_tokens <> 0 or estimated_usd <> 0
