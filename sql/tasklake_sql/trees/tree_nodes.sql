-- One row per place in a tree, with the place above it: listed tasks, tasks that only a ledger names, and
-- stand-ins for roots that no export has seen.
with naming as (
    select holder, consumer, unlisted_key, count(*) over (partition by holder) as line_count
    from ledger_lines
    where coalesce(consumer::varchar, unlisted_key) is not null
        and holder not in (select holder from task_ledgers where is_copy)
),

-- All who name a task lie on one path above it, and each names everything that those below it name.
deepest_holders as (
    select
        consumer,
        unlisted_key,
        arg_min(holder, (line_count, -epoch_us(created_at), numbered_tasks.parent_key is null, task_key)) as holder
    from naming
    inner join numbered_tasks on numbered_tasks.id = naming.holder
    where consumer is null or consumer in (
        select id from numbered_tasks as child anti join numbered_tasks as parent on parent.task_key = child.parent_key
    )
    group by consumer, unlisted_key
),

named_only as (
    select
        ((select count(*) from numbered_tasks) + row_number() over ())::int as id,
        unlisted_key as task_key,
        holder as parent
    from deepest_holders
    where consumer is null
),

known as not materialized (
    select id, task_key from numbered_tasks
    union all
    select id, task_key from named_only
),

linked as (
    select
        numbered_tasks.id,
        coalesce(parent.id, if(numbered_tasks.root_key = numbered_tasks.task_key, null, deepest_holders.holder))
            as parent,
        case
            when parent.id is not null or numbered_tasks.root_key = numbered_tasks.task_key then null
            when deepest_holders.holder is null then coalesce(numbered_tasks.root_key, numbered_tasks.parent_key)
        end as fallback_key,
        numbered_tasks.parent_key
    from numbered_tasks
    left join known as parent on parent.task_key = numbered_tasks.parent_key
    left join deepest_holders on deepest_holders.consumer = numbered_tasks.id
),

stand_ins as (
    select -row_number() over ()::int as id, fallback_key as task_key
    from (select distinct fallback_key from linked where fallback_key is not null)
    anti join known on known.task_key = fallback_key
)

select
    linked.id,
    coalesce(linked.parent, fallback.id) as parent,
    null::varchar as unlisted_key,
    -- Its real parent lies somewhere unknown in the tree.
    fallback_key is not null and fallback_key is distinct from linked.parent_key as is_orphan
from linked
left join (from known union all from stand_ins) as fallback on fallback.task_key = fallback_key

union all

select id, parent, task_key, false from named_only

union all

select id, null, task_key, false from stand_ins
