-- One row per month and value of $label_key: a number that changes with anything in the trees in which that value has a
-- task or spend, and that were alive in the month. An output's file is worked out again only once its stamp has changed.
--: [parameters]
--: reads_clock = { type = "boolean", meaning = "Whether the seconds that still run count as a change.", default = false }
with exported as (
    select max(watched_until) from scope_freshness
),

parts as (
    select
        root_key, labels[$label_key] as value, is_spend_chosen(task_key, labels) as is_wanted,
        spent_at as first_at, spent_at as last_at, hash(task_costs) as stamp
    from task_costs

    union all

    select
        facts.root_key, labels[$label_key], is_chosen(facts.task_key),
        facts.created_at, if(is_terminal(tasks.status), status_updated_at, coalesce(deleted_at, (from exported))),
        hash(tasks, labels, own_tokens, model_call_count, tool_call_count, tool_error_count, if($reads_clock, facts, null))
    from task_facts as facts
    left join tasks using (task_key)
),

-- Grouping numbers takes a fraction of the time and memory that text does.
members as materialized (
    select
        hash(root_key) as tree, coalesce(value, '') as value, bool_or(is_wanted) as is_wanted, sum(stamp) as stamp,
        min(first_at) as first_at, max(if(first_at is null, null, greatest(first_at, last_at))) as last_at
    from parts
    group by all
),

spans as (
    select value, is_wanted, first_month, last_month, sum(stamp) as stamp
    from (
        select
            value,
            is_wanted,
            sum(stamp) over tree as stamp,
            date_trunc('month', local_day(coalesce(min(first_at) over tree, (from exported)))) as first_month,
            date_trunc('month', local_day(max(last_at) over tree)) as last_month
        from members
        window tree as (partition by tree)
    )
    group by all
)

select month_name(month) as month, value, sum(stamp)::varchar as stamp, bool_or(is_wanted) as has_data
from (select *, unnest(generate_series(first_month, greatest(first_month, last_month), interval 1 month)) as month from spans)
where value in (select value from spans where is_wanted)
group by all
