-- One row per task with spend that counts toward its tree. Empty, and so free, where trees are not counted again.
select root_key, task_key, sum(tokens)::bigint as tokens
from priced_sums
where is_recounted() and counts_in_tree(task_key, labels, spent_at)
group by root_key, task_key
