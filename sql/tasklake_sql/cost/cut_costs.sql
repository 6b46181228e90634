-- One row per row of task_costs. Where a chosen date falls inside a quarter of an hour, that quarter has single calls.
--: only_if = "not is_cut_on_quarters()"
--: like = "task_costs"
with entries as (
    from unsummed_entries where is_in_cut_quarter(spent_at)
),

sets as (
    select task_key, quarter_of(spent_at) as quarter, any_value(labels) as labels, any_value(labels_id) as labels_id
    from task_costs
    where is_in_cut_quarter(spent_at)
    group by all
)

from task_costs where is_in_cut_quarter(spent_at) is not true

union all by name

select * exclude (basis, quarter), basis as cost_basis
from (select *, quarter_of(spent_at) as quarter from with_costs('entries'))
left join sets using (task_key, quarter)
