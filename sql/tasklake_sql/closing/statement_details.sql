-- One row per workbook and model in the usage of $month, one per each of its 25 dearest task trees, and one for the other
-- trees. The cents of each sheet add up to the workbook's usage.
with sums as (
    select
        book_of(payer) as book, model, priced_as, root_key, project, payer,
        sum(tokens) as tokens,
        sum(cost_usd) as cost_usd,
        sum(if(basis = 'estimated', cost_usd, 0)) as estimated_usd,
        sum(if(basis = 'unpriced', tokens, 0)) as unpriced_tokens
    from lines_with_groups('statement_lines', ['model'], paid_by := 'closed_terms')
    where is_chosen and line = 'usage'
    group by all
),

dearest as (
    select book, root_key
    from sums
    group by book, root_key
    qualify row_number() over (partition by book order by sum(cost_usd) desc nulls last, sum(tokens) desc, root_key) <= 25
),

details as (
    select
        book,
        dimension,
        if(dimension = 'model', model, dearest.root_key) as name,
        list(distinct payer order by payer) as payers,
        list(distinct project order by project) as projects,
        list(distinct priced_as order by priced_as) as priced_as,
        sum(cost_usd) as cost_usd,
        sum(estimated_usd) as estimated_usd,
        sum(tokens)::bigint as tokens,
        sum(unpriced_tokens)::bigint as unpriced_tokens
    from sums
    left join dearest using (book, root_key)
    cross join (values ('model'), ('root')) as dimensions (dimension)
    group by book, dimension, name
),

-- Payers are rounded together, so one's usage may not be the nearest cent.
charged as (
    select book_of(payer) as book, sum(amount) as usage
    from charge_parts
    where cause is null and month not in (select month from standing_closes where invoice_amount is not null)
    group by book
    having bool_and(share = 0)
),

totals as (
    select book, if(abs(usage - sum(cost_usd)) < 0.01, usage, nearest_cent(sum(cost_usd))) as total
    from sums
    left join charged using (book)
    group by book, usage
)

-- A close holds no title, so this is today's, and can be erased.
select details.*, title, whole_cents(cost_usd, total, (book, dimension), details.name) as cost
from details
inner join totals using (book)
left join tasks on tasks.task_key = details.name
order by dimension, dimension = 'root' and details.name is null, cost_usd desc nulls last, tokens desc, details.name
