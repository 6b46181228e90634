-- One row per task, listed or only named, with its key and its own spend. Stand-ins for unseen roots have no part.
select
    nodes.id,
    coalesce(listed.task_key, nodes.unlisted_key) as task_key,
    coalesce(listed.part, nodes.part) as part,
    listed.id is not null as is_listed,
    coalesce(listed.is_template, false) as is_template,
    places.root,
    places.parent,
    places.depth,
    owned.own_tokens,
    owned.own_tool_calls,
    coalesce(owned.spend_source, 'unreported') as spend_source
from nodes
inner join places using (id)
left join listed using (id)
left join owned using (id)
