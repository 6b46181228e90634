-- One row per event of a twin task. Of two copies the earlier is blanked, and not dropped, as its run has counted it.
select
    new_key as task_key, filed_at, run_number, occurred_at,
    if(is_last, columns(* exclude (task_key, new_key, filed_at, run_number, occurred_at, is_last)), null) as "\0"
from (
    select *, row_number() over (partition by new_key, occurred_at order by run_number desc) = 1 as is_last
    from log_events
    inner join twin_tasks using (task_key)
)
