-- One row per free text in any version of a task.
select
    task_key,
    unnest(list_concat([text.title, text.summary, text.status_detail], text.goal_names, text.goal_specs, flatten(text.criteria)))
from log_texts
