-- One row per row of task_spend, with the batch in which it is priced again: that of the first part that holds its tree.
select hash(task_key) as task_hash, part, min(part) over (partition by hash(root_key)) as batch
from previous_task_spend
