-- One row per task that --root, --agent and $trees select. Empty, and so free, when none of them is given.
-- Many queries of one report ask for it.
--: materialize = true
--: only_if = "$root is not null or $agent is not null or $trees is not null"
--: [columns]
--: task_key = "tasks"
with tops as (
    select root_key, tree_position, subtree_size from task_spend where task_key = $root
),

below_root as (
    select task_key from task_spend where root_key = $root

    union

    select task_key
    from task_spend
    inner join tops using (root_key)
    where task_spend.tree_position - tops.tree_position between 0 and tops.subtree_size - 1
)

select task_key
from task_spend
where ($root is null or task_key in (from below_root))
    and ($trees is null or root_key in (select unnest($trees)))
    and ($agent is null or task_key in (select task_key from tasks where agent = $agent))
