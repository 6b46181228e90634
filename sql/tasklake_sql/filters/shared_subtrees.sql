-- One row per task of a team's page or file that has another team's task below it.
--: materialize = true
--: only_if = "$team_label is not null"
--: [columns]
--: task_key = "tasks"
select task_key
from task_spend
where $team_label is not null and root_key in (select root_key from task_spend where subtree_size > 1 or depth > 0)
qualify bool_or(not has_labels(task_spend.task_key)) over (
    partition by root_key order by tree_position rows between current row and subtree_size - 1 following
)
