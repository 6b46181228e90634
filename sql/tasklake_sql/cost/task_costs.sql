-- One row per sum of a task's like calls within a quarter of an hour, and per estimate: its cost under the lake's terms.
select
    costs.*,
    lake_day(spent_at) as day,
    labels_id,
    coalesce(label_map, map()) as labels,
    basis as cost_basis,
    if(basis = 'unpriced', tokens, 0) as unpriced_tokens
from (
    select *, era_of(spent_at, dates) as era
    from with_costs('entry_sums')
    cross join (select list(distinct since) as dates from label_rules)
) as costs
left join label_sets as sets on sets.task_key = costs.task_key and sets.since is not distinct from era
