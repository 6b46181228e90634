-- One row per change in a task's own tokens that this run adds to the log.
--: appends_to = "log_spend_changes"
--: partition = "tree"
select task_key, run_number, observed_at, tokens, is_backlog
from spend_changes
inner join tree_members using (id)
where is_new
