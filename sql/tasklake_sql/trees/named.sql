-- One row per line by which a task's ledger names a task below it. Copies and lines about strangers are left out.
with resolved as (
    select holder, coalesce(consumer, nodes.id) as id, tokens, tool_calls, run_number, is_current
    from lines
    left join (select id, unlisted_key from nodes where unlisted_key is not null) as nodes using (unlisted_key)
    where not is_root and holder not in (select holder from ledgers where is_copy)
)

select holder, resolved.id, distance, tokens, tool_calls, run_number, is_current
from resolved
inner join ancestry on ancestry.id = resolved.id and ancestry.ancestor = resolved.holder
where distance > 0
