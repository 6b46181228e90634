-- One row per task that waited for input within the dates, with its latest wait. With no dates, only those that still do.
select
    task_key,
    arg_max_null(reason, started_at) as reason,
    max(watched_until) as watched_until,
    max(started_at) as started_at,
    arg_max_null(ended_at, started_at) as ended_at,
    sum(waited_seconds) as waited_seconds,
    count(*) as wait_count,
    count(*) over () as row_count
from input_waits
where has_dates() or is_open
group by task_key
order by bool_or(is_open) desc, waited_seconds desc, task_key
