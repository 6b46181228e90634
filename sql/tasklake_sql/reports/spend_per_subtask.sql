-- One row per task: what it and its subtasks spent. The tree with the most tokens first, then depth first.
with members as materialized (
    from shown_members
),

own_costs as (
    select
        task_key,
        sum(cost_usd) as cost_usd,
        sum(if($is_for_screen and basis = 'estimated', cost_usd, null)) as estimated_usd,
        sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens,
        bit_or(case basis when 'metered' then 1 when 'estimated' then 2 else 4 end) as bases
    from priced_sums
    where task_key in (select task_key from members) and counts_in_tree(task_key, labels, spent_at)
    group by task_key
),

costed as (
    select
        members.*,
        cost_usd,
        unpriced_tokens,
        bases,
        sum(cost_usd) over subtree as subtree_cost_usd,
        sum(estimated_usd) over subtree as subtree_estimated_usd,
        sum(unpriced_tokens) over subtree as subtree_unpriced_tokens,
        bit_or(bases) over subtree as subtree_bases,
        nullif(first_value(if(depth = 0, subtree_tokens, null)) over tree, 0) as root_tokens
    from members
    left join own_costs using (task_key)
    window
        tree as (partition by root_key order by tree_position),
        subtree as (tree rows between current row and subtree_size - 1 following)
)

select
    task_key,
    last_segment(task_key) as task_id,
    title,
    agent,
    model_resource_name,
    status,
    costed.parent_key,
    costed.root_key,
    depth,
    own_tokens,
    own_tool_calls,
    subtree_tokens,
    subtree_tool_calls,
    subtree_tokens / root_tokens as share_of_root,
    own_tokens / root_tokens as own_share_of_root,
    spend_source,
    unreported_tasks,
    -- Nothing costs nothing, at any rate.
    if(own_tokens = 0 and bases is null, 0, cost_usd) as own_cost_usd,
    if(subtree_tokens = 0 and subtree_bases is null, 0, subtree_cost_usd) as subtree_cost_usd,
    coalesce(unpriced_tokens, if(own_tokens is null, null, 0)) as own_unpriced_tokens,
    coalesce(subtree_unpriced_tokens, if(subtree_tokens is null, null, 0))::bigint as subtree_unpriced_tokens,
    basis_of(bases & 1 > 0, bases & 2 > 0, bases & 4 > 0) as own_cost_basis,
    basis_of(subtree_bases & 1 > 0, subtree_bases & 2 > 0, subtree_bases & 4 > 0) as subtree_cost_basis,
    -- The server's total is for the whole life.
    if(is_whole, tokens_spent, null) as server_tokens,
    subtree_tokens - server_tokens as difference_tokens,
    deleted_at,
    is_listed,
    has_copied_ledger,
    tree_position,
    columns(lambda name: name = 'subtree_size' or ($is_for_screen and name = 'subtree_estimated_usd'))
from costed
left join (from tasks where task_key in (select task_key from members)) as tasks using (task_key)
where has_part(task_key) and (not is_within_dates() or subtree_bases is not null)
order by tree_tokens desc nulls last, costed.root_key, tree_position
