-- One row per source that was ever exported or found, the earliest first. A wildcard drops none, unless it is retired.
select parent
from (
    select parent, run_number from log_export_runs where outcome = 'succeeded' and parent <> 'import'
    union all
    select 'projects/' || project || '/locations/' || location, run_number from log_searches where outcome = 'found'
)
group by parent
order by min(run_number), parent
