-- The rows of `entries`, each with a struct `by_group` of the columns that the dimensions give. A report groups by that
-- struct, and unnests it. `entries` needs task_key and spent_at. The rest comes from its task, unless it has a column of
-- that name itself. A join that no dimension needs is empty, and so free.
create macro with_groups(entries, dimensions) as table
with labelled_entries as not materialized (
    select
        own.*,
        facts.root_key, facts.project, facts.agent, facts.model, facts.status,
        shown_job(facts.job, facts.run_key) as job,
        split_part(own.task_key, '/', 4) as location,
        null::varchar as priced_as,
        label_values.* exclude (task_key)
    from query_table(entries) as own
    left join (from task_facts where list_has_any(dimensions, ['root', 'job', 'project', 'agent', 'model', 'status'])) as facts
        on facts.task_key = own.task_key
    left join label_columns('task_labels', dimensions) as label_values on label_values.task_key = own.task_key
)

from in_groups('labelled_entries', dimensions);

-- As with_groups, for rows of spend. As those of task_costs do, they have their own `labels` and each plain dimension.
create macro with_own_groups(entries, dimensions) as table
with labelled_entries as not materialized (
    select own.*, labels[columns('(?s)^(label_.*)$')] as '\1'
    from query_table(entries) as own
    cross join (
        -- A column label_KEY that holds KEY, and one more so that there is always one.
        select unnest(from_json(
            to_json(map(label_names(dimensions) || ['label_'], [name[7:] for name in label_names(dimensions) || ['label_']])),
            group_shape(label_names(dimensions) || ['label_'])
        ))
    )
)

from in_groups('labelled_entries', dimensions);

-- The same, for rows that already have their columns label_KEY.
create macro in_groups(entries, dimensions) as table
select
    *,
    cast_to_type(struct_pack(*columns(group_columns(dimensions))), from_json('{}', group_shape(group_columns(dimensions))))
        as by_group
from (
    select
        entries.*,
        titles.title,
        root_titles.title as root_title,
        depths.depth,
        jobs.job,
        coalesce(periods.period, period_of(entries.spent_at)) as period
    from query_table(entries) as entries
    left join (from tasks where list_has_any(dimensions, ['task', 'title'])) as titles on titles.task_key = entries.task_key
    left join (from tasks where 'root' in dimensions) as root_titles on root_titles.task_key = entries.root_key
    left join (from task_spend where 'depth' in dimensions) as depths on depths.task_key = entries.task_key
    left join (from asked_jobs where 'job' in dimensions) as jobs on jobs.task_key = entries.task_key
    left join (from spend_periods where 'period' in dimensions) as periods on quarter = quarter_of(entries.spent_at)
);

-- One row per group of the priced sums: its tokens and dollars, and how well they are known.
create macro cost_by(entries, dimensions) as table
select
    by_group,
    sum(tokens)::bigint as tokens,
    sum(cost_usd) as cost_usd,
    -- A sum that left out what the other model has no rate for would pass for a saving.
    if(count(what_if.usd) = count(*), sum(what_if.usd), null) as what_if_usd,
    basis_of_group(basis) as cost_basis,
    sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens,
    sum(if(basis = 'metered', tokens, 0))::bigint as metered_tokens,
    sum(if(basis = 'estimated', tokens, 0))::bigint as estimated_tokens,
    sum(if(basis = 'metered', cost_usd, null)) as metered_usd,
    sum(if(basis = 'estimated', cost_usd, null)) as estimated_usd,
    sum(if(is_assumed, tokens, 0))::bigint as assumed_model_tokens,
    sum(if(is_backlog, tokens, 0))::bigint as backlog_tokens,
    if(bool_or(is_backlog), sum(if(is_backlog, cost_usd, null)), 0) as backlog_usd,
    sum(input_tokens)::bigint as input_tokens,
    sum(cached_tokens)::bigint as cached_tokens,
    sum(output_tokens)::bigint as output_tokens,
    sum(tool_use_tokens)::bigint as tool_use_tokens,
    sum(list_cost_usd) as list_cost_usd,
    sum(grounding_usd) as grounding_usd,
    sum(unpriced_extra_tokens)::bigint as unpriced_extra_tokens,
    sum(unpriced_grounding_count)::bigint as unpriced_grounding_count,
    -- Enough for a warning to name, with no second pass over the spend. No report shows it.
    {
        'first': min(if(basis = 'unpriced', model, null)),
        'last': max(if(basis = 'unpriced', model, null)),
        'has_none': bool_or(model is null)
    } as unpriced_models,
    {
        'tokens': sum(if(what_if.usd is null, tokens, 0)),
        'unpriced_usd': sum(if(basis = 'unpriced', what_if.usd, 0)),
        'grounding_usd': sum(if(what_if.grounding_usd = 0, grounding_usd, 0))
    } as what_if_gaps
from with_own_groups(entries, dimensions)
group by by_group;

-- The dimensions of --by or, where it is not given, these.
create macro dimensions_or(usual) as if($by = [], usual, $by);

-- A report's own dimension, and then the others.
create macro led_by(first, others) as [first] || [dimension for dimension in others if dimension <> first];

-- The columns that a list of --by dimensions gives, in its order.
create macro group_columns(dimensions) as flatten([
    case dimension
        when 'task' then if('title' in dimensions, ['task_key'], ['task_key', 'title'])
        when 'root' then ['root_key', 'root_title']
        when 'model' then ['model', 'priced_as']
        else [regexp_replace(dimension, '^label:', 'label_')]
    end
    for dimension in dimensions
]);

-- A struct with these fields of a group, as `from_json` wants it described.
create macro group_shape(names) as to_json(map(names, [
    case name
        when 'period' then if(lower($grain) = 'hour', 'timestamptz', 'date')
        when 'depth' then 'bigint'
        else 'varchar'
    end
    for name in names
]));

-- The label_KEY columns that a list of --by dimensions gives.
create macro label_names(dimensions) as
    ['label_' || dimension[7:] for dimension in dimensions if dimension like 'label:%'];

-- One row per task that has a label among the dimensions, with a column label_KEY for each of those.
-- `labelled` names a relation with task_key, key and value.
create macro label_columns(labelled, dimensions) as table
with wanted as not materialized (
    select task_key, 'label_' || key as name, value
    from query_table(labelled)
    where key in [dimension[7:] for dimension in dimensions if dimension like 'label:%']
        and label_names(dimensions) <> []
),

objects as (
    -- With one key, which is the rule, there is nothing to gather.
    select task_key, json_object(name, value) as object from wanted where len(label_names(dimensions)) = 1
    union all
    select task_key, json_group_object(name, value) from wanted where len(label_names(dimensions)) > 1 group by task_key
)

select task_key, unnest(from_json(object, group_shape(label_names(dimensions) || ['no_label'])))
from objects;

-- What sorts groups by their period, if they have one.
create macro period_in(by_group, dimensions) as
    if('period' in dimensions, by_group[if('period' in dimensions, 'period', group_columns(dimensions)[1])], null);
