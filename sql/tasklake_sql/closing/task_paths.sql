-- One row per task that has others between it and its root, with their ids from the top, as /a/b/.
--: materialize = true
with recursive deep as materialized (
    select task_key, parent_key, depth from task_spend where depth > 1 and needs_paths()
),

paths as (
    select task_key, '/' || last_segment(parent_key) || '/' as path from deep where depth = 2

    union all

    select deep.task_key, paths.path || last_segment(deep.parent_key) || '/'
    from paths
    inner join deep on deep.parent_key = paths.task_key and deep.depth > 2
)

from paths
