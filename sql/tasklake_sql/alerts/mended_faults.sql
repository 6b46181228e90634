-- One row for log_alerts per fault that has been raised and is now gone, so that it is news if it comes back.
from log_alerts where false

union all by name

select 'mended' as destination, 'export_failed' as rule, sha256(subject) as subject_hash, checked_at as period, true as is_sent
from fault_history
cross join alert_limits
where was_raised and error is null
