-- One row per quarter of an hour and kind of spend: once with no label, and again for each label that has a budget.
-- Budgets and rules read these sums, so that the entries are priced only twice for them all.
--: materialize = true
with watched as not materialized (
    select
        task_key, labels, spent_at, project, agent, model, basis, is_backlog, tokens, cost_usd,
        if(not is_metered and task_key in (select task_key from unread_tasks), tokens, 0) as unread_tokens,
        -- A sum of calls is dated by its first, and may run on for a quarter of an hour.
        if(is_metered, plus_seconds(spent_at, 900), spent_at) > new_since as is_new,
        if(is_backlog, coalesce(date_trunc('month', lake_day(backlog_since))::date, date '0001-01-01'), null) as backlog_month
    from priced_sums
    cross join alert_clock

    union all by name

    -- A task that has run and has no ledger is dated as its spend would be.
    select
        task_key, labels, project, agent, 'unreported' as basis, false as is_backlog,
        if(is_running(status) and task_key not in (from retired_tasks), as_of, coalesce(status_updated_at, updated_at, created_at))
            as spent_at
    from tasks
    semi join (from task_spend where spend_source = 'unreported') using (task_key)
    left join (select task_key, labels from task_facts) using (task_key)
    cross join alert_clock
    where is_template is not true and status not in ('IDLE', 'QUEUED')
),

wanted as (
    select list(distinct label) as names, list(distinct split_part(label, '=', 1)) filter (where label is not null) as keys
    from budget_list
),

quarters as (
    select
        label, quarter_of(spent_at) as quarter, project, agent, model, basis, is_backlog, backlog_month, is_new,
        min(spent_at) as first_spent_at,
        max(spent_at) as last_spent_at,
        count(*) as row_count,
        sum(tokens)::bigint as tokens,
        sum(unread_tokens)::bigint as unread_tokens,
        sum(cost_usd) as cost_usd,
        bool_or(is_spend_chosen(task_key, labels)) as has_chosen_task
    from (
        select *, null::varchar as label from watched
        union all
        -- As with --label, team= stands for the tasks that have no team.
        select watched.*, unnest(list_intersect(names, [key || '=' || coalesce(labels[key], '') for key in keys]))
        from watched
        cross join wanted
        where keys is not null
    )
    where has_dates() or spent_at >= (select history_since from alert_clock)
    group by label, quarter, project, agent, model, basis, is_backlog, backlog_month, is_new
)

select *, date_trunc('month', day)::date as month
from (select *, lake_day(quarter) as day from quarters)
