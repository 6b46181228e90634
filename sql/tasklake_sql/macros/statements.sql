-- As with_groups, for a statement's lines, each with its payer and with whether the filters choose it. Nothing is looked
-- up in the lake as it is today, so a frozen line stays in its group. Titles and jobs are NULL, as they can be changed or erased.
create macro lines_with_groups(relation, dimensions, paid_by := 'asked_terms') as table
select
    *,
    cast_to_type(struct_pack(*columns(group_columns(dimensions))), from_json('{}', group_shape(group_columns(dimensions))))
        as by_group
from (
    select
        lines.*,
        null as title,
        null as root_title,
        null as job,
        null as depth,
        coalesce(periods.period, period_of(lines.quarter)) as period,
        label_values.* exclude (task_key),
        coalesce(is_line_chosen(lines), false) as is_chosen
    from with_payers(relation, labelled := 'line_labels', paid_by := paid_by) as lines
    left join (from spend_periods where 'period' in dimensions) as periods on periods.quarter = lines.quarter
    left join label_columns('line_labels', dimensions) as label_values on label_values.task_key = lines.labels_id
);

-- Whether the dates choose whole statements. Otherwise they choose lines by when their spend fell.
create macro is_by_statement() as $month is not null or $is_charging;

-- Whether the dates choose a line that is on the statement of this month, for spend at this moment.
create macro is_asked_for(month, moment) as if(
    is_by_statement(),
    ($since is null or month >= month_name(local_day($since))) and ($until is null or month < month_name(local_day($until))),
    is_in_range(moment)
);

-- The task filter, by what the line itself says of its task.
create macro is_line_chosen(lines) as
    ($agent is null or lines.agent = $agent)
    and has_labels(coalesce(lines.labels_id, 0), labelled := 'line_labels')
    and (
        $root is null
        or lines.task_key = $root
        or lines.root_key = $root
        or (resolve(lines.task_key, $root) = $root and contains(lines.path, '/' || last_segment($root) || '/'))
    );

-- The tokens without a cost in a group of a statement's lines. An adjustment that prices an earlier month's tokens has
-- negative ones, which must not hide this month's.
create macro unpriced_among(line, tokens) as
    (coalesce(sum(if(line = 'usage', tokens, 0)), 0) + greatest(sum(if(line = 'usage', 0, tokens)), 0))::bigint;

-- The workbook that a payer's lines go into. All are in one, unless each value of $label_key has its own.
create macro book_of(payer) as if($label_key is null, '', coalesce(payer, ''));

-- Whether a group of signed lines fails to cancel out.
create macro is_left_over(entry_count, tokens, cost_usd) as
    sum(entry_count) <> 0 or sum(tokens) <> 0 or sum(cost_usd) <> 0;

-- Whether a statement depends on which tasks stand between a task and its root.
create macro needs_paths() as $is_closing or $root is not null;

-- As JSON, the rows of prices for the models that a relation has in priced_as.
create macro rates_of(relation) as table
select to_json(coalesce(list(used order by used), []))::varchar as rates
from (
    select * replace (day_of_rate(effective_from) as effective_from, day_of_rate(effective_until) as effective_until)
    from prices
    where model in (select priced_as from query_table(relation))
) as used;

-- Built-in rates change at midnight UTC, and one's own at midnight in the lake's zone.
create macro day_of_rate(moment) as timezone(if(epoch(moment) % 86400 = 0, 'UTC', $lake_tz), moment)::date;

-- A moment as FOCUS writes it.
create macro focus_time(moment) as strftime(make_timestamp(epoch_us(moment)), '%Y-%m-%dT%H:%M:%SZ');
