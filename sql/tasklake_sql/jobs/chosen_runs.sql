-- One row per run that began within the dates, or in the period before them: its outcome, and its cost with its subtasks.
-- The filters choose a run by its root. What a template spent is no run, and has a row for each time at which it fell.
--: materialize = true
with runs as (
    select
        run_key as task_key,
        min(created_at) as created_at,
        any_value(status) filter (where task_key = run_key) as root_status,
        -- Where no export has seen the root, its subtasks speak for it.
        coalesce(bool_or(is_chosen(task_key)) filter (where task_key = run_key), bool_or(is_chosen(task_key))) as is_wanted,
        bool_and(own_cost_usd is not null or model_call_count is not distinct from 0) as is_known
    from task_facts
    where run_key is not null
    group by run_key
),

costs as (
    select
        coalesce(run_key, task_key) as task_key,
        if(run_key is null, spent_at, null) as template_spent_at,
        min(spent_at) as first_spent_at,
        sum(tokens)::bigint as tokens,
        sum(cost_usd) as cost_usd,
        sum(if(basis = 'estimated', cost_usd, null)) as estimated_usd,
        sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens
    from priced_sums
    inner join (select task_key, run_key from task_facts) using (task_key)
    where $team_label is null or is_labelled(labels)
    group by all
)

select
    task_key,
    runs.task_key is not null as is_run,
    -- Of a run that only a ledger names, only the time of its spend is known.
    coalesce(created_at, first_spent_at) as spent_at,
    coalesce(spent_at < $since, false) as is_previous,
    is_terminal(root_status) as has_ended,
    has_ended and is_known and coalesce(costs.unpriced_tokens, 0) = 0 as is_measured,
    root_status = 'COMPLETED' and task_key not in (select task_key from goals where state = 'FAILED') as has_succeeded,
    tokens,
    if(costs.task_key is null and is_known, 0, cost_usd) as cost_usd,
    estimated_usd,
    coalesce(unpriced_tokens, 0) as unpriced_tokens
from runs
full join costs using (task_key)
where coalesce(is_wanted, is_chosen(task_key)) and (
    is_in_range(spent_at) or (compares_runs() and spent_at < $since and spent_at >= (select previous_started_at from compared_dates))
)
