-- One row per priced sum that spend-per-subtask covers: of a chosen task whose root was created within the dates or,
-- with --within-dates, of a chosen task and spent within them.
select *
from priced_sums
where is_spend_chosen(task_key, labels)
    and (not is_within_dates() or is_in_range(spent_at))
    and (is_within_dates() or not has_dates() or root_key in (from dated_roots))
