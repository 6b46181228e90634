-- One row: the limits of the terms' alerts, with the reader's own clock and `max_age`.
select * replace ($max_age_seconds as max_age_seconds, coalesce($checked_at, now()) as checked_at)
from (select unnest(from_json(alert_limits, $row_shape)[1]) from current_terms)
