-- One row per run, and per template: the name of its job.
with tops as (
    select task_key, parent_key, agent, is_template, nullif(title, '') as title
    from task_activity
    left join (select task_key, title from tasks) using (task_key)
    where run_key = task_key or is_template
)

select
    tops.task_key as top_key,
    coalesce(
        label, template.title, tops.title, last_segment(if(tops.is_template, tops.task_key, template.task_key)), tops.agent
    ) as job
from tops
left join (from tops where is_template) as template on template.task_key = if(tops.is_template, null, tops.parent_key)
left join (select task_key, nullif(value, '') as label from task_labels where key = 'job') as labelled
    on labelled.task_key = tops.task_key
