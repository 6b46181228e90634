-- One row per task, as the lake or this run last saw it, unless its events were read to their end.
-- This sets nearly all tasks aside, by their hashes and without reading any event.
-- It is read once, so a copy would only take memory.
--: materialize = false
with finished as (
    select hash(task_key) as task_hash, max(observed_at) as read_at
    from log_cursors
    where state = 'finished'
    group by task_hash
),

current_tasks as (
    select
        task_key,
        agent,
        status,
        updated_at,
        status_updated_at,
        false as is_deleted,
        bool_or(is_listed) over (partition by task_key) as is_listed,
        digest not in (select digest from log_versions where digest in (select digest from staged_versions))
            as is_changed
    from staged_versions
    qualify row_number() over (partition by task_key order by fetch_number desc) = 1

    union all

    select task_key, agent, status, updated_at, status_updated_at, deleted_at is not null, false, false
    from tasks
    anti join staged_versions using (task_key)
)

select current_tasks.*
from current_tasks
left join finished on task_hash = hash(task_key)
where agent is not null and (read_at is null or status_updated_at > plus_seconds(read_at, 1))
