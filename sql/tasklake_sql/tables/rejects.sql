-- One row per record set aside, as logged.
select * from log_rejects order by run_number, observed_at, name, reason
