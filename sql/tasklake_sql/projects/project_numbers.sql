-- One row per project whose id and number are both known. The tasks themselves show the pairs that the log lacks.
--: [parameters]
--: may_pair = { type = "boolean", meaning = "False where no pair can be missing, which saves the search.", default = false, taken_from = "unpaired_projects" }
with spellings as (
    -- An earlier release kept a task under the project as the reply spelled it, and its source as the request did.
    select [project, split_part(scope, '/', 2)] as pair
    from (
        select project, unnest(scopes) as scope
        from (select distinct split_part(task_key, '/', 2) as project, scopes from observations where $may_pair)
    )

    union

    -- The server chooses a task's id, so two projects never have one task, created in the same microsecond.
    select [min(project), max(project)]
    from tasks
    where $may_pair and created_at is not null
    group by location, task_id, created_at
    having count(*) = 2
),

shown as (
    -- Digits sort before letters.
    select distinct list_max(pair) as project, list_min(pair) as project_number
    from spellings
    cross join unpaired_projects
    where list_has_all(unpaired, pair) and is_number(project_number) and not is_number(project)
)

from logged_projects

union all

from shown
qualify count(*) over (partition by project) = 1 and count(*) over (partition by project_number) = 1
