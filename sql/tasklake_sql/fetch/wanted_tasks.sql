-- One row per task that this run must fetch by name, because its listings did not show it.
--: [parameters]
--: last_started_at = { type = "timestamptz", meaning = "When the last good run began.", taken_from = "scope_position" }
with seen as (
    select task_key from staged_versions
    union
    select task_key from staged_absences
),

changed as (
    select task_key, parent_task_id, root_task_id
    from staged_versions
    where not $is_full and (
        is_working(status)
        -- It may have changed after the last run read its ancestors.
        or updated_at > $last_started_at
        or digest not in (select digest from log_versions where digest in (select digest from staged_versions))
    )
),

anchors as (
    select unnest([resolve(task_key, parent_task_id), resolve(task_key, root_task_id)]) as task_key
    from changed
    where parent_task_id <> ''
    union
    select task_key from staged_absences
),

ancestors as (
    select above.task_key, above.depth
    from (select root_key, tree_position from task_spend semi join anchors using (task_key)) as anchor
    inner join task_spend as above
        on above.root_key = anchor.root_key
        and anchor.tree_position between above.tree_position and above.tree_position + above.subtree_size - 1
),

-- A copy that lacks its holder is recognised by matching the top's, so it must keep up with it.
unnamed_copies as (
    select task_key
    from task_spend
    where has_copied_ledger and own_tokens = 0 and root_key in (select task_key from changed)
),

-- An entry that shrank hints at a deletion, which should not wait for the next full listing.
suspects as (
    select below.task_key
    from (select root_key, tree_position, subtree_size from task_spend semi join shrunken_lines using (task_key)) as top
    inner join task_spend as below
        on below.root_key = top.root_key
        and below.tree_position between top.tree_position and top.tree_position + top.subtree_size - 1
),

related as (
    -- A root may gain its first ledger without a new updateTime, so it is always fetched.
    select task_key, depth > 0 as needs_ledger from ancestors
    union all
    select task_key, false from unnamed_copies
    union all
    select task_key, false from suspects
)

select task_key
from observations
where not is_deleted
    and ($is_full or is_running(status))
    and list_contains(scopes, $scope)

union

select task_key
from observations
inner join (from related anti join seen using (task_key)) using (task_key)
where not is_deleted and (has_ledger or not needs_ledger)

except

from seen
order by task_key
