-- One row per source and filter that an export has tried. A retired one stays so until it is tried again.
select
    scope,
    any_value(parent) as parent,
    any_value(filter) as filter,
    split_part(any_value(parent), '/', 2) as project,
    max(run_number) filter (where outcome = 'succeeded') as good_run_number,
    arg_max(task_count, run_number) filter (where outcome = 'succeeded') as task_count,
    nullif(nullif(arg_max(outcome, run_number), 'succeeded'), 'failed') as retired_as
from export_runs
where parent <> 'import'
group by scope
