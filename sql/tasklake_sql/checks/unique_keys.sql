-- One row per key that a table holds more than once.
with repeated as (
    select 'tasks' as table_name, task_key from tasks group by task_key having count(*) > 1
    union all
    select 'task_spend', task_key from task_spend group by task_key having count(*) > 1
    union all
    select 'labels', task_key from labels group by task_key, key having count(*) > 1
    union all
    select 'goals', task_key from goals group by task_key, position having count(*) > 1
    union all
    select 'status_history', task_key from status_history group by task_key, position having count(*) > 1
    union all
    select 'model_calls', task_key from model_calls group by task_key, called_at having count(*) > 1
)

select true as is_fault, table_name || ' repeats ' || task_key as finding
from repeated
