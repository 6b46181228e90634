-- One row: the tool calls that the lake has not read, or whose outcome it doesn't know.
with unread as (
    select count(*) as task_count, sum(own_tool_calls)::bigint as unread_count
    from (select task_key, own_tool_calls from task_spend where own_tool_calls > 0 and is_chosen(task_key))
    anti join tool_calls using (task_key)
    -- A ledger's calls have no time, so a task counts if it was alive within the dates.
    anti join (
        from tasks where has_dates() and (created_at >= $until or (is_terminal(status) and status_updated_at < $since))
    ) using (task_key)
),

doubts as (
    select
        coalesce(sum(call_count), 0) as call_count,
        sum(unknown_count) as unknown_count,
        sum(unanswered_count) as unanswered_count
    from tool_groups
)

select *, call_count + unread_count as all_count, unread_count is null and not exists (from tool_calls) as has_none
from unread, doubts
