-- One row per task among the dearest of each chosen tree, the dearest tree first: what it and its subtasks spent within
-- the dates. Unlike spend_per_subtask, it counts no subtask that the filters leave out, which may be another team's.
--: [parameters]
--: most_tasks = { type = "bigint", meaning = "How many tasks of one tree are listed." }
with own as (
    select
        task_key,
        sum(tokens)::bigint as tokens,
        sum(cost_usd) as cost_usd,
        sum(if(basis = 'estimated', cost_usd, 0)) as estimated_usd,
        sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens
    from chosen_sums
    group by task_key
),

sums as (
    select
        task_key, root_key, tree_position, subtree_size, spend_source,
        coalesce(tokens, if(own_tokens is null, null, 0)) as own_tokens,
        sum(tokens) over subtree as subtree_tokens,
        sum(cost_usd) over subtree as subtree_cost_usd,
        sum(estimated_usd) over subtree as subtree_estimated_usd,
        sum(unpriced_tokens) over subtree as subtree_unpriced_tokens,
        {
            'tokens': sum(tokens) over tree, 'cost_usd': sum(cost_usd) over tree,
            'estimated_usd': sum(estimated_usd) over tree, 'unpriced_tokens': sum(unpriced_tokens) over tree
        } as whole
    from (from task_spend where has_part(task_key))
    left join own using (task_key)
    window
        tree as (partition by root_key),
        subtree as (tree order by tree_position range between current row and subtree_size - 1 following)
)

select *, count(*) over (partition by root_key) as row_count
from sums
where whole.tokens is not null and (subtree_tokens is not null or own_tokens is null)
qualify row_number() over (
    partition by root_key order by subtree_cost_usd desc nulls last, subtree_tokens desc nulls last, tree_position
) <= $most_tasks
order by whole.cost_usd desc nulls last, whole.tokens desc, root_key, tree_position
