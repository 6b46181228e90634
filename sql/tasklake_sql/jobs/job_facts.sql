-- One row: the runs that the rates of `jobs` leave out, the rows that have too few, and the period before.
with counts as (
    select
        sum(run_count) as run_count,
        sum(run_count - measured_count) as left_out_count,
        count(*) as row_count,
        count(*) filter (where has_few_runs) as few_count,
        any_value(least_runs) as least_runs
    from job_groups
)

select
    counts.*,
    dates.previous_started_at,
    dates.started_at,
    dates.previous_started_at < (select start_of_day(local_day(min(created_at))) from task_facts) as starts_too_early
from counts
left join (from compared_dates where compares_runs() and previous_started_at > timestamptz '0002-01-01') as dates on true
