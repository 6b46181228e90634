-- The date filter: whether a moment lies within the dates.
create macro is_in_range(moment) as
    ($since is null or moment >= $since)
    and ($until is null or moment < $until);

-- Whether a row of `tasks` is known to have begun after the dates, or to have ended before them.
create macro lived_outside_dates(task) as (
    epoch_us(task.created_at) >= epoch_us($until)
    or least(if(is_terminal(task.status), task.status_updated_at, null), task.deleted_at) < $since
) is true;

-- Whether --since, --until or --month is given.
create macro has_dates() as $since is not null or $until is not null;

-- The task filter: whether --root, --agent and --label all select the task.
create macro is_chosen(task) as not has_task_filter() or task in (from chosen_tasks);

-- The same for a row of spend. It goes by its own `labels`, as a rule with a date can give one task's spend two teams.
create macro is_spend_chosen(task, labels) as is_placed(task) and is_labelled(labels);

-- Whether the filters select the task, or any of its spend within the dates.
create macro has_part(task) as is_chosen(task) or task in (from spending_tasks);

-- Whether --root, --agent and $trees select the task.
create macro is_placed(task) as ($root is null and $agent is null and $trees is null) or task in (from placed_tasks);

-- Whether a map of labels meets --label.
create macro is_labelled(labels) as $labels is null or list_has_all(
    $labels, [split_part(label, '=', 1) || '=' || coalesce(labels[split_part(label, '=', 1)], '') for label in $labels]
);

-- The start of the era in which spend falls: the latest of the rules' dates that its quarter of an hour has reached.
create macro era_of(moment, dates) as list_max([since for since in dates if since <= quarter_of(moment)]);

-- Whether a row of spend counts toward the totals of a tree. A task that is shown counts what it spent under the chosen
-- labels. Any other counts whole, except in a team's file.
create macro counts_in_tree(task, labels, moment) as
    (not is_within_dates() or is_in_range(moment))
    and (is_labelled(labels) or ($team_label is null and not has_part(task)));

-- Whether a tree's tokens are those of counts_in_tree, and not those of task_spend.
create macro is_recounted() as is_within_dates() or $labels is not null;

-- Whether --root, --agent, --label or $trees is given.
create macro has_task_filter() as
    $root is not null or $agent is not null or $labels is not null or $trees is not null;

-- Whether the task's rows in the relation `labelled` meet --label. Every key must match, and several values for one key
-- are alternatives. KEY= with no value is met by a task that lacks the label.
create macro has_labels(task, labelled := 'task_labels') as $labels is null or (
    (label_keys_of(false) = [] or task in (
        select task_key
        from query_table(labelled)
        where key in label_keys_of(false) and key || '=' || value in $labels
        group by task_key
        having count(*) = len(label_keys_of(false))
    ))
    and task not in (
        select task_key
        from query_table(labelled)
        where label_keys_of(true) <> [] and key in label_keys_of(true) and key || '=' || value not in $labels
    )
);

-- The keys in --label that a task may lack, as KEY= is among the filters, or else those that it must have.
create macro label_keys_of(may_be_absent) as list_filter(
    list_distinct(list_transform(coalesce($labels, []), lambda label: split_part(label, '=', 1))),
    lambda name: (name || '=' in $labels) = may_be_absent
);

-- Whether any filter is given.
create macro is_narrowed() as has_task_filter() or has_dates();

-- Whether the trees are those of what was spent within the dates. With no dates, that is their whole life.
create macro is_within_dates() as $within_dates and has_dates();

-- Whether the dates begin and end on quarters of an hour, so that neither they nor the period before them cut a sum apart.
create macro is_cut_on_quarters() as coalesce($since = quarter_of($since), true) and coalesce($until = quarter_of($until), true);

-- Whether a moment lies in the same quarter of an hour as either of the dates.
create macro is_in_cut_quarter(moment) as
    (moment >= quarter_of($since) and moment < plus_seconds(quarter_of($since), 900))
    or (moment >= quarter_of($until) and moment < plus_seconds(quarter_of($until), 900));

-- A job may be named after a task's title, so a team's page or file does not name that of another team's run.
create macro shown_job(job, run_key) as if(
    $team_label is null or run_key is null
    or run_key in (select task_key from task_facts where $team_label is not null and is_labelled(labels)),
    job,
    null
);
