-- One row per measure and entry that may hold a stray: a task whose parent is unknown and that no ledger names.
-- Its spend is inside some entry of its tree, and nothing says which. Taking it from the largest first keeps the
-- tree's total right; every candidate is then marked.
with strays as (
    select id, root
    from places
    where id in (select id from nodes where is_stray) and root in (select id from figures)
),

below_strays as (
    select ancestry.id, max(root) as root, count(*) as stray_count
    from ancestry
    inner join strays on strays.id = ancestor
    group by ancestry.id
),

amounts as (
    select id, root, kind, holder, measure, if(measure = 'tokens', tokens, tool_calls) as amount
    from figures
    inner join places using (id)
    cross join (values ('tokens'), ('tool_calls')) as measures (measure)
    where root in (select root from strays)
),

pools as (
    select amounts.root, measure, sum(amount) as pool
    from amounts
    semi join below_strays using (id)
    anti join containers using (id, measure)
    group by all
),

-- A ledger that names a grandchild gives each task its own line, so none of its entries holds a stray.
itemised as (
    select named.holder
    from named
    inner join listed as child using (id)
    inner join listed as holder on holder.id = named.holder
    where child.parent_key <> holder.task_key and holder.id in (select holder from amounts)
),

candidates as (
    select
        id,
        amounts.root,
        measure,
        coalesce(remainders.amount, amounts.amount) as amount,
        below_strays.id is not null as is_below_stray
    from amounts
    left join remainders using (id, measure)
    left join below_strays using (id)
    where kind <> 'ledger'
        and amounts.amount is not null
        and coalesce(holder not in (from itemised), true)
        and coalesce(stray_count, 0) < (select count(*) from strays where strays.root = amounts.root)
    qualify not bool_and(is_below_stray) over (partition by amounts.root, measure)
)

select
    id,
    root,
    measure,
    least(amount, greatest(0, coalesce(pool, 0) - (sum(amount) over largest_first - amount))) as amount,
    row_number() over largest_first = 1 as is_largest
from candidates
left join pools using (root, measure)
left join (select id, task_key from listed) using (id)
left join (select id, unlisted_key from nodes) using (id)
window largest_first as (
    partition by root, measure
    order by is_below_stray, amount desc, coalesce(task_key, unlisted_key)
    rows unbounded preceding
)
