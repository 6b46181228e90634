-- One row per priced sum of the runs that `jobs` counts, whatever its time, and of a chosen template within the dates.
select *
from priced_sums
where ($team_label is null or is_labelled(labels)) and (not is_narrowed() or (
    task_key in (select task_key from spend_of_runs where is_narrowed())
    and (is_in_range(spent_at) or task_key not in (select task_key from chosen_runs where not is_run))
))
