-- One row per task whose entry, in a ledger that this run fetched, is smaller than in the lake or is gone.
with ledgers as (
    select task_key, 0 as run_number, fetch_number, parse_task(task) as task, piece_digests
    from staged_versions
    where not $is_full
    qualify fetch_number = max(fetch_number) over (partition by task_key)
),

entries as (
    select task_key, resolve(task_key, line.subTask.task) as consumer_key, sum(line.spent.tokenCount) as tokens
    from ledgers_of('ledgers', pieces := 'staged_pieces')
    group by all
)

select consumer_key as task_key
from (from budget_attributions semi join ledgers using (task_key) where consumer_kind = 'subtask') as before
left join entries using (task_key, consumer_key)
where coalesce(entries.tokens, 0) < before.tokens
