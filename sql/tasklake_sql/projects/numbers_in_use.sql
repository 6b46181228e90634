-- One row per project that a task, a source or a wildcard of the lake names by its number.
--: materialize = false
select distinct project as project_number
from (
    select project from tasks
    union all
    select split_part(parent, '/', 2) from export_runs
    union all
    select split_part(wildcard, '/', 2) from log_searches
)
where is_number(project)
