-- One row per task and each task at or above it. A loop of parents is cut, so that one of its tasks is the root.
with recursive walk as (
    select id, parent as ancestor, 1 as distance
    from nodes
    where parent is not null

    union all

    select walk.id, nodes.parent, distance + 1
    from walk
    inner join nodes on nodes.id = walk.ancestor
    where nodes.parent is not null and walk.ancestor <> walk.id and distance <= getvariable('max_depth')
),

loop_roots as (
    select distinct arg_min(ancestor, (listed.root_key is distinct from listed.task_key, listed.task_key)) as id
    from walk
    inner join listed on listed.id = walk.ancestor
    where walk.id in (select id from walk where id = ancestor)
    group by walk.id
),

cuts as (
    select id, min(if(id in (from loop_roots), 0, distance)) as last_distance
    from walk
    where ancestor in (from loop_roots)
    group by id
)

select id, ancestor, distance
from walk
left join cuts using (id)
where last_distance is null or distance <= last_distance

union all

select id, id, 0 from nodes
