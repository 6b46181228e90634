-- One row per task that the page names: what a reader knows it by. A team's page knows only the id of another's.
--: [parameters]
--: task_keys = { type = "varchar[]", meaning = "The tasks that the page names." }
--: team_key = { type = "varchar", meaning = "The label that is shown beside a task." }
with wanted as (
    select distinct unnest($task_keys) as task_key
),

known as (
    from wanted where $labels is null or has_part(task_key)
)

select task_key, last_segment(task_key) as task_id, title, agent, status, deleted_at, value as team
from wanted
left join (from tasks where task_key in (from known)) using (task_key)
left join (from task_labels where key = $team_key and task_key in (from known)) using (task_key)
