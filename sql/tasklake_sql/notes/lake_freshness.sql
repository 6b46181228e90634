-- One row: how far the lake's exports reach, and what the latest ones could not read.
with latest as (
    from current_runs
    where outcome = 'succeeded'
    qualify run_number >= coalesce(max(run_number) filter (where mode <> 'incremental') over (partition by scope), 0)
),

stalest as (
    select min(watched_until) as stalest_until, arg_min(scope, watched_until) as stalest_scope
    from scope_freshness
    semi join (from known_scopes where retired_as is null) using (scope)
)

select
    (select max(watched_until) from scope_freshness) as watched_until,
    stalest_until,
    stalest_scope,
    exists (from empty_listings) as sees_no_task,
    (select count(distinct coalesce(name, reason)) from rejects semi join latest using (run_number)) as reject_count
from stalest
