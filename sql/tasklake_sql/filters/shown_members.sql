-- One row per row of task_spend in a tree that holds a chosen task, and whose root was created within the dates. With
-- --within-dates, the trees are those in which a chosen task spent within them, and the tokens are those spent then.
-- With --label, too, they are those of dated_spend.
--: [parameters]
--: tree_limit = { type = "bigint", meaning = "The most trees that the rows asked for can reach." }
with totals as (
    select root_key, subtree_tokens as tree_tokens from task_spend where depth = 0

    union all

    -- No export has seen these roots, so their own spend, and with it the whole, is unknown.
    select root_key, try_cast(sum(subtree_tokens) as bigint)
    from rootless_tops
    group by root_key
),

shown_trees as (
    select root_key, if($team_label is null, tree_tokens, counted.tokens) as tree_tokens
    from totals
    left join (select root_key, sum(tokens)::bigint as tokens from dated_spend group by root_key) as counted using (root_key)
    where not is_within_dates()
        and (not has_dates() or root_key in (from dated_roots))
        and (not has_task_filter() or root_key in (select root_key from task_spend where has_task_filter() and has_part(task_key)))

    union all

    select root_key, sum(tokens)::bigint
    from dated_spend
    where is_within_dates()
    group by root_key
    having bool_or(has_part(task_key))

    order by 2 desc nulls last, root_key
    limit $tree_limit
),

members as not materialized (
    select task_spend.*, tree_tokens
    from task_spend
    inner join shown_trees using (root_key)
),

counted as (
    select members.*, coalesce(tokens, if(own_tokens is null, null, 0)) as counted_tokens
    from members
    left join dated_spend using (task_key)
    where is_recounted()
),

summed as (
    select
        *,
        (sum(counted_tokens) over subtree)::bigint as counted_below,
        not is_within_dates() and bool_and(counted_tokens is not distinct from own_tokens) over subtree as is_whole
    from counted
    window subtree as (partition by root_key order by tree_position rows between current row and subtree_size - 1 following)
)

select *, true as is_whole from members where not is_recounted()

union all

select * exclude (counted_tokens, counted_below) replace (
    counted_tokens as own_tokens,
    if(is_whole, subtree_tokens, counted_below) as subtree_tokens,
    -- A ledger does not say when its tool calls were made.
    if(is_within_dates() or counted_tokens <> own_tokens, null, own_tool_calls) as own_tool_calls,
    if(is_whole, subtree_tool_calls, null) as subtree_tool_calls
)
from summed
