-- One row per period, mix of the page's groups and kind of spend. The total, the charts and the changes all read this,
-- so that the entries are priced and labelled once for them all.
--: materialize = true
--: [parameters]
--: dimensions = { type = "varchar[]", meaning = "What the page can group by, as for --by.", default = ["model"] }
select
    by_group, is_counted, is_previous, basis, is_backlog,
    sum(tokens)::bigint as tokens,
    sum(cost_usd) as cost_usd,
    if(basis = 'estimated', sum(cost_usd), 0) as estimated_usd,
    if(basis = 'unpriced', sum(tokens), 0)::bigint as unpriced_tokens,
    sum(if(may_be_misplaced, tokens, 0))::bigint as misplaced_tokens
from with_own_groups('dashboard_entries', ['period'] || $dimensions)
group by by_group, is_counted, is_previous, basis, is_backlog
