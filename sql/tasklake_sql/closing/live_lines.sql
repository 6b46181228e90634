-- One row per priced sum of spend, in the form of a statement's line.
select
    task_key,
    project,
    labels_id,
    root_key,
    path,
    agent,
    status,
    quarter_of(spent_at) as quarter,
    spent_at,
    model,
    priced_as,
    location,
    is_metered,
    basis,
    entry_count,
    tokens,
    cost_usd,
    list_cost_usd
from priced_sums
left join task_paths using (task_key)
