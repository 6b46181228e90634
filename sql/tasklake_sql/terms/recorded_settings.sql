-- One row per time that someone's settings were recorded, the earliest first.
select author, held from log_terms order by run_number
