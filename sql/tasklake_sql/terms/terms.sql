-- One row per version of the terms. The log also has a row where only an exporter's settings changed.
select * from log_terms where stated is not null order by run_number
