-- One row per value that a dimension has anywhere in the lake, oldest first. No filter and no newer value moves a value's
-- place, so that gives it the same colour on every page.
with uses as (
    select value as name, created_at
    from given_labels
    inner join tasks using (task_key)
    where $dimension like 'label:%' and key = $dimension[7:]

    union all

    select
        case $dimension
            when 'agent' then agent
            when 'model' then last_segment(model_resource_name)
            when 'project' then project
            when 'location' then location
            when 'status' then status
        end,
        created_at
    from tasks

    union all

    -- The models that no task names now.
    select model, null from task_costs where $dimension = 'model'
    union all
    select last_segment(model_resource_name), null from agents where $dimension = 'model'
)

select name from uses where name is not null group by name order by min(created_at) nulls last, name
