-- One row per priced entry that the filters select.
select *
from entry_costs
where is_in_range(spent_at) and is_spend_chosen(task_key, labels)
