-- One row per row of priced_entries, with the labels that its sum has in task_costs.
with sets as (
    select labels_id, any_value(labels) as labels from task_costs group by labels_id
)

select entries.*, sums.labels_id, coalesce(labels, map()) as labels
from priced_entries as entries
left join (select distinct task_key, quarter_of(spent_at) as quarter, labels_id from task_costs) as sums
    on sums.task_key = entries.task_key and quarter = quarter_of(entries.spent_at)
left join sets on sets.labels_id = sums.labels_id
