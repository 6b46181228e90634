-- One row per piece of a long ledger that this run has fetched, or that the log has of the same task.
--: materialize = false
select task_key, digest, lines from log_pieces where task_key in (select task_key from fetched_records)
union all
select task_key, digest, lines::varchar from staged_pieces
