-- One row per row of export_faults: when it was last mended, and whether an alert about it has gone out since.
select
    subject,
    error,
    max(period) filter (where destination = 'mended') as mended_at,
    coalesce(arg_max(destination, run_number) <> 'mended', false) as was_raised
from export_faults
left join log_alerts on rule = 'export_failed' and subject_hash = sha256(subject)
group by subject, error
