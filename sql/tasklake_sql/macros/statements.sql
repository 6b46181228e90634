-- As with_groups, for a statement's lines, each with its payer and with whether the filters choose it. Nothing is looked
-- up in the lake as it is today, so a frozen line stays in its group. Titles are NULL, as they can be changed or erased.
create macro lines_with_groups(relation, dimensions) as table
select
    *,
    cast_to_type(struct_pack(*columns(group_columns(dimensions))), from_json('{}', group_shape(group_columns(dimensions))))
        as by_group
from (
    select
        lines.*,
        null as title,
        null as root_title,
        null as depth,
        coalesce(periods.period, period_of(lines.quarter)) as period,
        label_values.* exclude (task_key),
        if(payer_key() is null, '', payers.value) as payer,
        coalesce(is_line_chosen(lines), false) as is_chosen
    from query_table(relation) as lines
    left join (from spend_periods where 'period' in dimensions) as periods on periods.quarter = lines.quarter
    left join label_columns('line_labels', dimensions) as label_values on label_values.task_key = lines.labels_id
    left join (from line_labels where key = payer_key()) as payers on payers.task_key = lines.labels_id
);

-- The key of the label that says who pays: the first in --by, or else in --label. A line that lacks it has no payer.
create macro payer_key() as coalesce(label_names($by)[1][7:], split_part($labels[1], '=', 1));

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

-- Whether a group of signed lines fails to cancel out.
create macro is_left_over(entry_count, tokens, cost_usd) as
    sum(entry_count) <> 0 or sum(tokens) <> 0 or sum(cost_usd) <> 0;

-- Whether a task's closed months must be compared with their frozen lines.
create macro is_suspect(task) as not $has_settled or task in (from suspect_tasks);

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

-- Built-in rates change at midnight UTC, and one's own at midnight in the zone of the closes.
create macro day_of_rate(moment) as timezone(if(epoch(moment) % 86400 = 0, 'UTC', $tz), moment)::date;

-- A moment as FOCUS writes it.
create macro focus_time(moment) as strftime(make_timestamp(epoch_us(moment)), '%Y-%m-%dT%H:%M:%SZ');

-- A row's part of a pool, given its weight, the weights up to and including it, and all weights. It is the step between
-- two rounded running totals, so the parts add up to the pool exactly.
create macro share_of_pool(pool, weight, so_far, total) as pool_up_to(pool, so_far, total) - pool_up_to(pool, so_far - weight, total);

-- The part of a pool that goes with this much of all the weight.
create macro pool_up_to(pool, weight, total) as
    if(weight = total, pool, (pool::double * (weight / total))::decimal(38, 9)::decimal(38, 18));

-- Dollars in cents or yen, to a millionth, at a rate that is given as a whole number and the rest.
create macro in_units(usd, whole_rate, rest_of_rate) as
    (usd * whole_rate + (usd::double * rest_of_rate)::decimal(38, 18))::decimal(38, 6);
