-- One row per ledger entry that fell or vanished in a step that this run added. Logging these lets a deleted task
-- keep its last entry without anyone reading every old version of a ledger again.
--: appends_to = "log_ledger_drops"
--: only_if = "exists (from version_steps where last_run_number is not null)"
with steps as (
    select * from version_steps where last_run_number is not null
),

ends as (
    select task_key, run_number, fetch_number from steps
    union
    select task_key, last_run_number, last_fetch_number from steps
),

documents as (
    select task_key, run_number, fetch_number, updated_at, parse_task(task) as task, piece_digests
    from (from log_versions union all from new_versions)
    semi join ends using (run_number, fetch_number)
    where filed_at between (select min(filed_at) from task_filings semi join steps using (task_key))
        and (select max(filed_at) from task_filings semi join steps using (task_key))
),

entries as (
    select
        run_number,
        fetch_number,
        resolve(task_key, line.subTask.task) as consumer_key,
        sum(coalesce(line.spent.tokenCount, 0)) as tokens,
        sum(coalesce(line.spent.toolCallCount, 0)) as tool_calls
    from ledgers_of('documents', pieces := 'known_pieces')
    where line.subTask.task <> ''
    group by all

    union all

    select run_number, fetch_number, null, coalesce(detail.tokenConsumption.spent, 0), coalesce(detail.toolCallConsumption.spent, 0)
    from (select *, task.budgetConsumptionDetail as detail from documents)
    where coalesce(detail.tokenConsumption, detail.toolCallConsumption) is not null
)

select
    steps.task_key,
    earlier.consumer_key,
    $run_number as run_number,
    steps.last_run_number,
    documents.updated_at as last_updated_at,
    try_cast(earlier.tokens as bigint) as tokens,
    try_cast(earlier.tool_calls as bigint) as tool_calls,
    later.run_number is null as is_removed
from steps
inner join documents on documents.run_number = last_run_number and documents.fetch_number = last_fetch_number
inner join entries as earlier
    on earlier.run_number = steps.last_run_number and earlier.fetch_number = steps.last_fetch_number
left join entries as later
    on later.run_number = steps.run_number
    and later.fetch_number = steps.fetch_number
    and later.consumer_key is not distinct from earlier.consumer_key
where (later.run_number is null and earlier.consumer_key is not null)
    or later.tokens < earlier.tokens
    or later.tool_calls < earlier.tool_calls
