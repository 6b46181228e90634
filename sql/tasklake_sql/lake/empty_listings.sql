-- One row if the last listing of every source in use was empty, as it also is for an account that may see no task.
-- A lake whose tasks are all imported has no such row.
select max(finished_at) filter (where task_count > 0) as last_seen_at
from export_runs
having not exists (from known_scopes where retired_as is null and task_count > 0)
    and bool_or(mode = 'import' and task_count > 0) is not true
