-- One row per task that the tasks in `affected` refer to, and that has not been looked up yet.
select task_key
from (
    select unnest([parent_key, root_key]) as task_key from tree_tasks
    union
    select consumer_key from tree_budget_attributions
    union
    select consumer_key from log_ledger_drops semi join affected using (task_key)
)
anti join affected using (task_key)
where task_key is not null
