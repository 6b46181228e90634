-- One row per job and group of --by. The dearest job is first, and its groups stand together.
with listed as (
    select unnest(by_group), * from job_groups
)

select columns(lambda name: name not in ('by_group', 'priced_as', 'least_runs') and (
    $is_for_screen or name not in ('previous_tokens', 'previous_estimated_usd')
))
from listed
order by
    sum(cost_usd) over (partition by job) desc nulls last, job,
    period_in(by_group, led_by('job', $by)), cost_usd desc nulls last, by_group
