-- One row per row of task_facts that the filters select.
with chosen as not materialized (
    from task_facts where not is_narrowed() or task_key in (select task_key from created_spend where is_narrowed())
)

-- A sort holds every row, so only a small or limited result gets one. A large one streams.
-- Only a limit of 0 takes the sort out of the plan. While it is there, DuckDB writes a file on one thread.
(from chosen order by own_cost_usd desc nulls last, task_key limit coalesce($tree_limit, if($is_small, null, 0)))
union all
from chosen where not $is_small and $tree_limit is null
