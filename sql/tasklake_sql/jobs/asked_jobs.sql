-- One row per task, with its job, if that is a group. Otherwise a what-if would work out task_facts for nothing.
--: only_if = "list_contains($by || $dimensions, 'job')"
--: materialize = false
--: [columns]
--: task_key = "tasks"
--: job = "task_facts"
select task_key, shown_job(job, run_key) as job from task_facts
