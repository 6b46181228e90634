-- One row per row of task_costs. Where a chosen date falls inside a quarter of an hour, that quarter has single calls.
--: only_if = "not is_cut_on_quarters()"
--: like = "task_costs"
with entries as (
    from unsummed_entries where is_in_cut_quarter(spent_at)
),

sets as (
    select task_key, any_value(labels) as labels, any_value(labels_id) as labels_id
    from task_costs
    where is_in_cut_quarter(spent_at)
    group by task_key
)

from task_costs where is_in_cut_quarter(spent_at) is not true

union all by name

select * exclude (basis), basis as cost_basis
from with_costs('entries')
left join sets using (task_key)
