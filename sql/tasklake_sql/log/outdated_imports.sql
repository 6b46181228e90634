-- One row per imported record that the log already has, or has overtaken.
-- Spend may move without updateTime, and a saved file's observed_at is often a guess. So of two versions with one
-- updateTime, the imported one counts only if it was seen later or shows more spend.
--: only_if = "$is_import"
--: [columns]
--: fetch_number = "log_versions"
with rivals as (
    select
        fetched_records.fetch_number,
        past.run_number as past_run_number,
        past.fetch_number as past_fetch_number,
        past.digest = fetched_records.digest as is_same
    from fetched_records
    inner join past_versions as past
        on past.task_key = fetched_records.task_key and past.updated_at is not distinct from fetched_records.updated_at
    where plus_seconds(past.observed_at, 1) > fetched_records.observed_at
),

differing as (
    select * from rivals
    where fetch_number not in (select fetch_number from rivals where is_same)
),

compared as (
    select task_key, $run_number as run_number, fetch_number, parse_task(task) as task, piece_digests
    from staged_versions
    semi join differing using (fetch_number)
    union all
    select task_key, run_number, log_versions.fetch_number, parse_task(task), piece_digests
    from log_versions
    semi join differing on run_number = past_run_number and log_versions.fetch_number = past_fetch_number
),

-- A rough measure of spend, good only for telling which of two versions is later.
spend as (
    select run_number, fetch_number, coalesce(sum(tokens), 0) as tokens
    from (
        select run_number, fetch_number, line.spent.tokenCount as tokens from ledgers_of('compared', pieces := 'known_pieces')
        union all
        select run_number, fetch_number, task.budgetConsumptionDetail.tokenConsumption.spent from compared
    )
    group by all
)

select fetch_number from rivals where is_same
union
select differing.fetch_number
from differing
inner join spend as imported on imported.run_number = $run_number and imported.fetch_number = differing.fetch_number
inner join spend as past on past.run_number = past_run_number and past.fetch_number = past_fetch_number
where past.tokens >= imported.tokens
