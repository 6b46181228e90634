-- One row: the pace of the last export that left events unread, and whether any may be unread now.
with reading as (
    select count(*) > 0 as is_reading, bool_and(is_complete) as is_complete, min(good_run_number) as first_run
    from reading_scopes
),

-- Events that were read before a migration, or before a part of the log was lost, may have to be read again.
rewinds as (
    select max(run_number) as rewound_in_run from log_actions where action in ('upgrade', 'rebuild') or action like 'skip %'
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
    is_reading and (not is_complete or coalesce(rewound_in_run > first_run, false)) as may_be_behind
from pace, rewinds, reading
