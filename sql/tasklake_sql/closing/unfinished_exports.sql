-- One row per export that is not retired, or project known only from imports, whose last good run began before $until.
with runs as (
    select
        scope, parent, coalesce(filter, '') as filter, mode = 'import' as is_import, max(started_at) as exported_at,
        bool_and(scope not in (select scope from current_runs)) as is_retired
    from export_runs
    where outcome = 'succeeded'
    group by all
),

-- An export of a location covers its agents, and one without a filter covers each filter.
exports as (
    select narrow.scope as name, max(wide.exported_at) as exported_at
    from runs as narrow
    inner join runs as wide
        on starts_with(narrow.parent || '/', wide.parent || '/') and wide.filter in ('', narrow.filter)
    where not narrow.is_import and not narrow.is_retired
    group by narrow.scope
),

imports as (
    select 'projects/' || project as name, max(exported_at) as exported_at
    from (
        select distinct split_part(task_key, '/', 2) as project, unnest(scopes) as scope
        from observations
        where exists (from runs where is_import)
    )
    inner join runs using (scope)
    group by project
    having bool_and(is_import)
)

select *, exists (from runs where exported_at >= $until) as has_any_finished
from (
    from exports
    union all
    from imports
    union all
    -- With every source retired, nothing else would keep a month from closing before its end.
    select 'any project', max(exported_at) from runs having bool_and(is_retired) is not false
)
where exported_at is null or exported_at < $until
order by name
