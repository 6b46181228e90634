-- One row per row of scope_status, with the lake's latest close and how far the reading of events has come.
select
    scope_status.* exclude (retired_as), latest.month as closed_month, latest.closed_at,
    metered_share, progress.unread_task_count, seconds_left, retired_as
from scope_status
left join (from standing_closes order by month desc limit 1) as latest on true
cross join event_progress as progress
order by scope
