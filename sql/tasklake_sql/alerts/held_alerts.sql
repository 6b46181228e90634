-- One row per alert that holds, with the facts of its message. period, threshold and ceiling tell it from an earlier one
-- of the same rule and subject.
--: materialize = true
with unpriced as (
    select
        coalesce(model, '(no model)') as subject, model, 'unpriced' as cost_basis, sum(tokens)::bigint as unpriced_tokens,
        timezone('UTC', month::timestamp) as period, month as day
    from spend_quarters
    cross join alert_clock
    where label is null and basis = 'unpriced' and month = this_month
    group by model, month
    having sum(tokens) > 0
),

sources as (
    select
        if(mode = 'import', 'import', scope) as subject,
        any_value(parent) as parent,
        max(finished_at) filter (where outcome = 'succeeded') as period,
        arg_max(outcome, run_number) = 'failed' as is_failing
    from current_runs
    group by subject
),

fresh as (
    select subject as name from sources cross join alert_limits where seconds_between(period, checked_at) <= max_age_seconds
),

stale as (
    select subject, period, is_failing
    from sources
    cross join alert_limits
    where max_age_seconds is not null
        -- An export of a whole location covers each of its filters. Imports count only in a lake that has nothing else.
        and not exists (from fresh where name in (subject, parent))
        and (parent <> 'import' or not exists (from sources where parent <> 'import'))
),

raised as (
    from budget_alerts
    union all by name select 'runaway' as rule, * from runaway_alerts
    union all by name select 'spike' as rule, * from spike_alerts
    union all by name from task_alerts
    union all by name select 'unpriced' as rule, * from unpriced
    union all by name select 'stale' as rule, * from stale
    union all by name
    select 'export_failed' as rule, source as subject, since_at as period, failure_count, is_refused, error from failed_sources
    union all by name
    select 'export_failed' as rule, subject, mended_at as period, error from fault_history where error is not null
)

select rule_position(rule) as position, raised.*, own.title, top.title as top_title
from raised
left join tasks as own on own.task_key = subject
left join tasks as top on top.task_key = top_key
where rule not in (select unnest(rules_off) from alert_limits)
order by position, amount_usd desc nulls last, subject, period
