-- One row: the length of time that a report by period covers.
select seconds_between(
    greatest((select min(started_at) from status_history), getvariable('since')::timestamptz),
    least((select max(watched_until) from scope_freshness), getvariable('until')::timestamptz)
) as seconds
