-- One row per status and agent, or group of --by: how long finished stays took, and the longest that is still going.
with stays as not materialized (
    select task_key, status, started_at as spent_at, is_exact, seconds_between(started_at, ended_at) as seconds, false as is_current
    from status_history
    -- A deletion is noticed some time after it happened, so the stay that it ends has no known length.
    anti join (select task_key, deleted_at as ended_at from tasks where deleted_at is not null) using (task_key, ended_at)
    where status <> 'UNOBSERVED' and ended_at is not null

    union all

    select task_key, status, started_at, null, seconds_between(started_at, watched_until), true from current_stays
),

chosen as not materialized (
    from stays
    where is_in_range(spent_at) and is_chosen(task_key) and task_key not in (select task_key from tasks where is_template)
),

listed as (
    select
        unnest(by_group),
        count(*) filter (where not is_current) as stay_count,
        quantile_cont(seconds, 0.5) filter (where not is_current) as median_seconds,
        quantile_cont(seconds, 0.95) filter (where not is_current) as p95_seconds,
        count(*) filter (where not is_exact) as inexact_count,
        count(*) filter (where is_current) as current_count,
        max(seconds) filter (where is_current) as longest_current_seconds,
        arg_min(task_key, (-seconds, task_key)) filter (where is_current) as longest_current_task_key,
        by_group
    from with_groups('chosen', led_by('status', dimensions_or(['agent'])))
    group by by_group
)

select columns(lambda name: name not in ('by_group', 'priced_as')) from listed order by by_group
