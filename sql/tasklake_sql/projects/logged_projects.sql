-- One row per project whose id and number the log pairs, from a reply to a listing or from a search.
with pairs as (
    select project, project_number, run_number from log_projects

    union all

    select if(is_number(project), alias, project), if(is_number(project), project, alias), run_number
    from log_searches
    where is_number(project) <> is_number(alias)
)

select arg_min(project, run_number) as project, project_number
from pairs
group by project_number
