-- One row per task, listed or only named. The rules are worked out step by step in ../trees.
select
    members.part,
    members.task_key,
    parent.task_key as parent_key,
    root.task_key as root_key,
    members.depth,
    members.own_tokens,
    members.own_tool_calls,
    subtree_tokens,
    subtree_tool_calls,
    members.spend_source,
    unreported_tasks,
    members.is_listed,
    members.id in (select holder from ledgers where is_copy) as has_copied_ledger,
    tree_position,
    subtree_size
from members
inner join subtrees using (id)
inner join members as root on root.id = members.root
left join members as parent on parent.id = members.parent
where members.part is not null
