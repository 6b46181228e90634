-- One row per piece of a long ledger that the log does not have yet.
--: appends_to = "log_pieces"
--: only_if = "exists (from staged_pieces)"
select distinct task_key, filed_at, $run_number as run_number, digest, lines
from staged_pieces
inner join task_filings using (task_key)
anti join log_pieces using (task_key, digest)
order by filed_at
