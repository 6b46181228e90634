-- One row per priced sum that the filters select.
select *
from priced_sums
where is_in_range(spent_at) and is_spend_chosen(task_key, labels)
