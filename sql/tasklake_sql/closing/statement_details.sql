-- One row per model on the statement of $month, one per each of its 25 dearest task trees, and one for the other trees.
with sums as (
    select
        model, priced_as, root_key, project, payer, line,
        sum(tokens) as tokens,
        sum(cost_usd) as cost_usd,
        sum(if(basis = 'unpriced', tokens, 0)) as unpriced_tokens
    from lines_with_groups('statement_lines', ['model'], paid_by := 'closed_terms')
    where is_chosen
    group by all
),

dearest as (
    select root_key
    from sums
    group by root_key
    having bool_or(line = 'usage') or sum(tokens) <> 0 or sum(cost_usd) <> 0
    order by sum(cost_usd) desc nulls last, sum(tokens) desc, root_key
    limit 25
),

details as (
    select
        dimension,
        if(dimension = 'model', model, dearest.root_key) as name,
        list(distinct payer order by payer) as payers,
        list(distinct project order by project) as projects,
        list(distinct priced_as) as priced_as,
        sum(cost_usd) filter (where line = 'usage') as usage_usd,
        sum(cost_usd) filter (where line = 'adjustment') as adjustment_usd,
        sum(tokens)::bigint as tokens,
        unpriced_among(line, unpriced_tokens) as unpriced_tokens
    from sums
    left join dearest on dearest.root_key = sums.root_key
    cross join (values ('model'), ('root')) as dimensions (dimension)
    group by dimension, name
    having bool_or(line = 'usage') or sum(sums.tokens) <> 0 or sum(cost_usd) <> 0
)

-- A close holds no title, so this is today's, and can be erased.
select
    details.*,
    title,
    whole_cents(usage_usd, all_usage, dimension, details.name) as usage,
    whole_cents(adjustment_usd, all_adjustments, dimension, details.name) as adjustments
from details
cross join sheet_totals
left join tasks on tasks.task_key = details.name
order by
    dimension, dimension = 'root' and details.name is null,
    coalesce(usage_usd + adjustment_usd, usage_usd, adjustment_usd) desc nulls last, tokens desc, details.name
