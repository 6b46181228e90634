-- One row per task that the lake holds under two spellings of its project, and so counts twice.
select true as is_fault, task_id || ' is in ' || string_agg(project, ' and ' order by project) as finding
from tasks
group by location, task_id, created_at
having count(distinct project) > 1
