-- One row per sum of a task's like calls within a quarter of an hour, and per estimate: its cost under the lake's terms.
select
    *,
    lake_day(spent_at) as day,
    coalesce(label_map, map()) as labels,
    basis as cost_basis,
    if(basis = 'unpriced', tokens, 0) as unpriced_tokens
from with_costs('entry_sums')
left join label_sets using (task_key)
