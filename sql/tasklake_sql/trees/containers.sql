-- One row per measure and task whose spend lies inside the entry of a task above it, with the nearest such task.
-- An entry holds everything below its task, down to where its ledger starts to name tasks one by one.
with pairs as (
    select ancestry.id, ancestor, distance, holder, tokens, tool_calls
    from ancestry
    inner join figures on figures.id = ancestor
    where distance > 0 and kind <> 'ledger'
),

nearest_named as (
    select ancestry.id, named.holder, min(ancestry.distance) as distance
    from ancestry
    inner join named on named.id = ancestry.ancestor
    where ancestry.id in (select id from pairs)
    group by all
),

nearest_stray as (
    select id, min(distance) as distance
    from ancestry
    where ancestor in (select id from nodes where is_stray)
    group by id
),

nearest as (
    select
        pairs.id,
        arg_min(ancestor, pairs.distance) filter (where tokens is not null) as tokens,
        arg_min(ancestor, pairs.distance) filter (where tool_calls is not null) as tool_calls
    from pairs
    left join nearest_named using (id, holder)
    left join nearest_stray using (id)
    where pairs.distance <= least(nearest_named.distance, nearest_stray.distance, pairs.distance)
    group by pairs.id
)

select id, 'tokens' as measure, tokens as container from nearest where tokens is not null
union all
select id, 'tool_calls', tool_calls from nearest where tool_calls is not null
