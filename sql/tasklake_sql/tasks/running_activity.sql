-- One row per row of task_activity, with the stay that is still going on counted in.
--: materialize = false
select task_activity.* replace (
    queued_seconds + if(running_status = 'QUEUED', running_seconds, 0) as queued_seconds,
    working_seconds + if(running_status = 'WORKING', running_seconds, 0) as working_seconds,
    waiting_seconds + if(running_status = 'REQUIRES_ACTION', running_seconds, 0) as waiting_seconds
)
from task_activity
left join running_stays using (task_key)
