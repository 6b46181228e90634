-- One row: the tokens of the dates, and those that may change or move into them once the waiting events are read.
with spend as (
    select tokens, not is_metered and task_key in (select task_key from unread_tasks) as is_unread
    from task_costs
    where is_in_range(spent_at) or (crosses($until) and task_key in (select task_key from unread_tasks))
)

select
    coalesce(sum(tokens), 0)::bigint as tokens,
    coalesce(sum(tokens) filter (where is_unread), 0)::bigint as unread_tokens,
    -- No ledger gives their tokens, so only their events will.
    (
        select count(*)
        from tasks
        semi join unread_tasks using (task_key)
        semi join (from task_spend where spend_source = 'unreported') using (task_key)
        where created_at < $until and (is_running(status) or status_updated_at >= $since)
    ) as unknown_task_count
from spend
