-- One row, once the lake has terms: those in force. A what-if supplies another row in its place.
--: materialize = true
select *, tz as lake_tz from terms where run_number = (select max(run_number) from terms)
