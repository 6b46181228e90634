-- One row per task that --root, --agent, --label and $trees select. Empty, and so free, when none of them is given.
-- Many queries of one report ask for it.
--: materialize = true
--: only_if = "has_task_filter()"
--: [columns]
--: task_key = "tasks"
select task_key from task_spend where is_placed(task_key) and has_labels(task_spend.task_key)
