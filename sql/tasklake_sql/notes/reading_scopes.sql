-- One row per source in use whose last good run asked for events, from a server that has them.
with commits as (
    select run_number as good_run_number, unread_count, true as has_events from log_export_runs where unread_count is not null
    union all
    select export_run_number, unread_count, seconds_per_task is not null from log_event_slices
)

select scope, good_run_number, coalesce(bool_or(unread_count = 0), false) as is_complete
from known_scopes
inner join commits using (good_run_number)
where retired_as is null
group by scope, good_run_number
having bool_and(has_events)
