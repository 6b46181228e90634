-- One row: how many tasks task_facts has, and of how many it knows the times and the calls.
select
    count(*) as task_count,
    count(is_exact) as timed_count,
    count(*) filter (where not is_exact) as inexact_count,
    task_count - timed_count as untimed_count,
    task_count - count(model_call_count) as unread_count
from task_activity
where is_in_range(dated_at) and is_chosen(task_key)
