-- One row per budget and time in the last export's month: the cost of runaways that are not likely to come again.
-- Such a run has cost runaway_usd and has stopped, and fewer than two others since the start of last month cost half as much.
--: only_if = "exists (from budget_list)"
--: [columns]
--: name = "budget_list"
--: spent_at = "task_costs"
--: cost_usd = "task_costs"
with recent as not materialized (
    from task_costs where spent_at >= (select start_of_lake_day(this_month - interval 1 month) from alert_clock)
),

members as materialized (
    select task_key, run_key, is_running(status) as is_running
    from task_activity
    where run_key is not null and root_key in (
        select root_key from recent group by root_key having sum(cost_usd) >= (select runaway_usd / 2 from alert_limits)
    )
),

spend as not materialized (
    select name, run_key, spent_at, cost_usd, is_backlog, backlog_since
    from (
        select *, unnest([''] || [key || '=' || coalesce(labels[key], '') for key in keys]) as label
        from recent
        inner join members using (task_key)
        cross join (select coalesce(list(distinct split_part(label, '=', 1)) filter (where label is not null), []) as keys from budget_list)
    ) as own
    inner join budget_list as budgets on counts_toward(budgets, own.label, own.agent, own.project)
),

rare as (
    select name, run_key, sum(cost_usd) as run_usd, max(spent_at) as last_spent_at
    from spend
    group by name, run_key
    qualify run_usd > 2 * coalesce((max(run_usd, 3) over (partition by name))[3], 0)
)

select name, spent_at, cost_usd
from spend
inner join rare using (name, run_key)
cross join alert_clock
where run_usd >= (select runaway_usd from alert_limits)
    and (run_key not in (select run_key from members where is_running) or last_spent_at < days_before(as_of, 2))
    -- Backlog that may be older is in no pace.
    and if(is_backlog, backlog_since, spent_at) >= start_of_lake_day(this_month)
