-- One row per task whose tree is to be built, with its batch. No reference leads from one batch into another.
-- Tasks go by the root that they declare. Trees that touch each other all the same, which the API should not allow,
-- share the first batch. Hashes stand for keys, since a collision only puts two trees together.
--: [parameters]
--: tasks_per_batch = { type = "bigint", meaning = "The size to aim for." }
with members as materialized (
    select
        hash(task_key) as task_hash,
        hash(parent_key) as parent_hash,
        parent_key is not null as has_parent,
        hash(coalesce(root_key, parent_key)) as tree,
        part
    from task_parts
),

-- Stored, as each reading of the inputs holds the keys of all affected tasks in memory.
mentions as (
    select task_hash as mentioned, tree from members
    union all
    select parent_hash, tree from members where has_parent
    union all
    select tree, tree from members where has_parent
    union all
    select consumer_hash, tree
    from (
        select hash(task_key) as task_hash, hash(consumer_key) as consumer_hash
        from budget_attributions
        where consumer_kind = 'subtask' and consumer_key is not null
        union all
        select hash(task_key), hash(consumer_key) from log_ledger_drops where consumer_key is not null
    )
    inner join members using (task_hash)
),

tangled as (
    select distinct tree
    from mentions
    semi join (select mentioned from mentions group by mentioned having min(tree) <> max(tree)) using (mentioned)
),

trees as (
    select tree, if(tree in (from tangled), null, min(part)) as first_part, count(*) as task_count
    from members
    group by tree
),

batches as (
    select
        tree,
        if(first_part is null, 0, (
            sum(task_count) over (order by first_part nulls first, tree rows unbounded preceding) - task_count
        ) // $tasks_per_batch)::bigint as batch
    from trees
)

select task_hash, part, batch
from members
inner join batches using (tree)
