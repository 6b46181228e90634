-- One row per task of this scope whose events this export has yet to read, with the token to go on from.
-- The `tier` 0 is what has changed since the last export, or may have. It is read however long that takes.
--: [parameters]
--: export_run_number = { type = "bigint", meaning = "The run that a slice of events follows. NULL before that is committed." }
--: has_time = { type = "boolean", meaning = "Whether the export may still read tasks that have not changed.", default = true }
--: retries_refused = { type = "boolean", meaning = "Whether to ask again at once for tasks that were refused.", default = false }
with streams as (
    select
        *,
        coalesce($export_run_number, 1e18::bigint) as this_run,
        -- Its own run may also have committed what an interrupted export had read.
        coalesce(read_in_run > this_run or (read_in_run = this_run and read_at >= $started_at), false) as is_tried
    from event_streams
    where list_contains(scopes, $scope)
        and (needs <> 'check' or check_at <= $started_at or ($retries_refused and state = 'refused'))
        and needs is not null
),

first_export as (
    select min(run_number) as first_run from log_export_runs where scope = $scope and outcome = 'succeeded'
)

select
    task_key,
    agent,
    is_terminal(status) as has_ended,
    page_token,
    case
        when needs = 'check' then 2
        when first_run < this_run
            and (needs = 'poll' or is_working(status) or changed_in_run >= this_run or changed_in_run > read_in_run) then 0
        else 1
    end as tier,
    read_in_run,
    (not is_tried or state = 'partial') and (tier = 0 or $has_time) as is_ready
from streams
cross join first_export
-- One export reads a task once. One whose request failed is left for the next.
where not is_tried or state in ('partial', 'failed')
