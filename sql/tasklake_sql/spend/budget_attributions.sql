-- One row per line of a ledger.
select
    task_key,
    position,
    case
        when line.root is not null then 'root'
        when line.subTask is not null then 'subtask'
        else 'unknown'
    end as consumer_kind,
    if(line.root is not null, task_key, resolve(task_key, line.subTask.task)) as consumer_key,
    coalesce(line.spent.tokenCount, 0) as tokens,
    coalesce(line.spent.toolCallCount, 0) as tool_calls
from ledgers_of('current_versions', pieces := 'log_pieces')
