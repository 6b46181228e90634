-- One row per label that a task takes from its nearest ancestor that has it.
with own as (
    select id, key, value
    from tree_labels
    inner join members using (task_key)
    where depth > 0 or id in (select parent from members)
),

nearest as (
    select ancestry.id, key, arg_min(value, distance) as value
    from ancestry
    inner join own on own.id = ancestor
    where ancestry.id in (select id from members where depth > 0)
    group by ancestry.id, key
    having min(distance) > 0
)

select part, task_key, key, value
from nearest
inner join members using (id)
