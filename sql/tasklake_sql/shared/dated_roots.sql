-- One row per key that, as a tree's root, was created within the dates. Empty, and so free, when there are none.
select task_key as root_key from tasks where has_dates() and is_in_range(created_at)

union all

-- A root that no export has seen takes the time of its first known subtask.
select task_spend.root_key
from task_spend
inner join tasks using (task_key)
where has_dates() and depth = 1
    and task_spend.root_key not in (select task_key from task_spend where depth = 0 and subtree_size > 1)
group by task_spend.root_key
having is_in_range(min(created_at))
