-- One row per run that changed a task's own tokens, or first knew them: those in the log, and the one that is new.
with logged as (
    select id, run_number, observed_at, tokens, is_backlog
    from log_spend_changes
    inner join tree_members using (task_key)
)

select *, false as is_new from logged

union all

select
    id,
    $run_number,
    $finished_at,
    try_cast(coalesce(own_tokens, 0) - coalesce(logged_tokens, 0) as bigint),
    -- Nobody was watching while the task may have spent this.
    logged_tokens is null and coalesce(
        $watched_since is null or (first_observed_at >= $started_at and created_at < $watched_since), false
    ),
    true
from tree_members
left join numbered_tasks using (id)
left join (select id, sum(tokens) as logged_tokens from logged group by id) using (id)
where if(logged_tokens is null, own_tokens is not null, coalesce(own_tokens, 0) <> logged_tokens)
