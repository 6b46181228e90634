-- One row per project in the lake, with each way in which a bill may spell it.
--: materialize = true
with projects as (
    select project from known_scopes where good_run_number is not null
    union
    select project from tasks
)

select lower(coalesce(numbers.project, projects.project)) as project,
    list_distinct([lower(coalesce(numbers.project, projects.project)), any_value(project_number)]) as spellings
from projects
left join project_numbers as numbers on projects.project in (numbers.project, project_number)
group by coalesce(numbers.project, projects.project)
