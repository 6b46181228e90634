-- One row per record that this run set aside.
--: appends_to = "log_rejects"
--: only_if = "exists (from staged_rejects)"
select $run_number as run_number, observed_at, name, reason
from staged_rejects
