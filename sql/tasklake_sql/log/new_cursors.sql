-- One row per task whose events this run read, with where it stopped.
--: appends_to = "log_cursors"
--: only_if = "exists (from staged_cursors)"
select task_key, filed_at, $run_number as run_number, observed_at, page_token, state
from staged_cursors
inner join task_filings using (task_key)
qualify row_number() over (partition by task_key order by fetch_number desc) = 1
order by filed_at
