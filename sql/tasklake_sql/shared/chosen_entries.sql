-- One row per priced entry that the filters select.
select *
from priced_entries
where is_in_range(spent_at) and (not has_task_filter() or task_key in (from chosen_tasks))
