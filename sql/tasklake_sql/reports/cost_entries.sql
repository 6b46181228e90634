-- One row per priced entry, with all that a BI tool would otherwise join.
with entries as (
    select
        to_json(labels)::varchar as labels,
        columns(lambda name: name <> 'labels' and not starts_with(name, 'label_')),
        columns(lambda name: starts_with(name, 'label_'))
    from with_own_groups('chosen_entries', led_by('project', $by))
)

select
    spent_at, task_key, root_key, project, location, agent, model, status, basis,
    tokens, input_tokens, cached_tokens, output_tokens, tool_use_tokens,
    cost_usd,
    if(basis = 'unpriced', tokens, 0) as unpriced_tokens,
    priced_as, is_assumed, is_backlog,
    -- Then each column of --by that is not among those above.
    columns(['labels'] || label_names($by) || list_intersect(group_columns($by), ['title', 'root_title', 'job', 'depth', 'period']))
from entries
