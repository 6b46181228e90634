-- One row per goal of a chosen task that was created within the dates.
select task_key, goals.position, goals.state, created_at
from goals
inner join tasks using (task_key)
where is_in_range(created_at) and is_chosen(task_key)
