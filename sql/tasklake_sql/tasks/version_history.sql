-- One row per logged version of a task, without its JSON.
select
    task_key,
    run_number,
    fetch_number,
    observed_at,
    updated_at,
    status,
    reason,
    status_updated_at,
    agent,
    -- 1 is the current version.
    row_number() over (
        partition by task_key
        order by coalesce(updated_at, observed_at) desc, observed_at desc, run_number desc, fetch_number desc
    ) as age
from log_versions
