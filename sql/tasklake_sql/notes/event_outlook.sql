-- One row: the pace of the last export that left events unread, and whether any may be unread now.
with reading as (
    select count(*) > 0 as is_reading, bool_and(is_complete) as is_complete, min(good_run_number) as first_run
    from reading_scopes
),

-- Events that were read before a part of the log was lost may have to be read again.
losses as (
    select max(run_number) as skipped_in_run from log_actions where action like 'skip %'
),

streams as (
    select coalesce(bool_or(coalesce(field_set, 1) < current_field_set()), false) as has_older from log_cursors
),

pace as (
    select
        arg_max_null(seconds_per_task, run_number) as seconds_per_task,
        arg_max_null(request_limit, run_number) as request_limit
    from log_event_slices
)

select
    seconds_per_task,
    request_limit,
    is_reading,
    has_older,
    is_reading and (has_older or not is_complete or coalesce(skipped_in_run > first_run, false)) as may_be_behind
from pace, streams, losses, reading
