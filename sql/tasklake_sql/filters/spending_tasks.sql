-- One row per task with spend that the filters select. Only a rule with a date makes any of them other than chosen.
--: materialize = true
--: only_if = "$labels is not null and exists (from label_rules where since is not null)"
--: [columns]
--: task_key = "tasks"
select distinct task_key
from priced_sums
where $labels is not null and is_spend_chosen(task_key, labels) and (is_in_range(spent_at) or not ($within_dates or $is_cut_at_dates))
