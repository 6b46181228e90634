-- One row per priced entry, with all that a BI tool would otherwise join.
with label_objects as (
    select task_key, to_json(map_from_entries(list_sort(list((key, value)))))::varchar as labels
    from task_labels
    where is_chosen(task_key)
    group by task_key
),

-- Put together first: two joins of every entry to a million tasks would not fit in memory.
labelled_tasks as materialized (
    select * from label_objects left join label_columns('task_labels', $by) using (task_key)
),

entries as (
    select coalesce(labels, '{}') as labels, grouped.*, labelled_tasks.* exclude (task_key, labels)
    from with_groups('chosen_entries', ['project'] || list_intersect($by, ['task', 'root', 'title', 'depth', 'period'])) as grouped
    left join labelled_tasks using (task_key)
)

select
    spent_at, task_key, root_key, project, location, agent, model, status, basis,
    tokens, input_tokens, cached_tokens, output_tokens, tool_use_tokens,
    cost_usd,
    if(basis = 'unpriced', tokens, 0) as unpriced_tokens,
    priced_as, is_assumed, is_backlog,
    -- Then each column of --by that is not among those above.
    columns(['labels'] || label_names($by) || list_intersect(group_columns($by), ['title', 'root_title', 'depth', 'period']))
from entries
