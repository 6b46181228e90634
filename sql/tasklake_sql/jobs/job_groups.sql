-- One row per job and group of --by: the figures of its runs, and their change. The report and its notes both read it.
--: materialize = true
--: [parameters]
--: least_runs = { type = "bigint", meaning = "Fewer runs than this are too few to tell.", default = 10 }
with runs as (
    from with_groups('chosen_runs', led_by('job', $by))
),

figures as (
    select
        by_group,
        count(*) filter (where is_run) as run_count,
        count(*) filter (where is_run and not has_ended) as open_count,
        count(*) filter (where has_ended and not is_measured) as unpriced_count,
        count(*) filter (where is_measured) as measured_count,
        count(*) filter (where is_measured and has_succeeded) as success_count,
        sum(cost_usd) filter (where is_measured) / nullif(success_count, 0) as per_success,
        quantile_cont(cost_usd::double, [0.5, 0.95]) filter (where is_measured) as quantiles,
        -- The variance of what a run costs beyond per_success for its own success.
        (
            var_samp(cost_usd) filter (where is_measured)
            - 2 * per_success * covar_samp(cost_usd, has_succeeded::int) filter (where is_measured)
            + per_success * per_success * var_samp(has_succeeded::int) filter (where is_measured)
        ) as variance,
        sum(tokens)::bigint as tokens,
        sum(unpriced_tokens)::bigint as unpriced_tokens,
        sum(estimated_usd) as estimated_usd
    from runs
    where not is_previous
    group by by_group
),

-- A run counts as a token does in cost_changes, so its parts become more runs and dearer runs.
as_tokens as (
    select by_group, is_previous, cost_usd, is_run::int as tokens, if(cost_usd is null, 'unpriced', '') as basis, false as is_backlog
    from runs
),

previous as (
    select by_group, sum(tokens)::bigint as tokens, sum(unpriced_tokens)::bigint as unpriced_tokens, sum(estimated_usd) as estimated_usd
    from runs
    where is_previous
    group by by_group
)

select
    changes.by_group,
    coalesce(run_count, 0) as run_count,
    success_count / nullif(measured_count, 0) as success_rate,
    changes.cost_usd,
    quantiles[1]::decimal(28, 10) as median_cost_usd,
    quantiles[2]::decimal(28, 10) as p95_cost_usd,
    per_success::decimal(28, 8) as cost_per_success_usd,
    coalesce(measured_count, 0) < $least_runs as has_few_runs,
    -- Two standard errors of a ratio.
    if(has_few_runs or per_success is null, null, 2 * sqrt(greatest(variance, 0) * measured_count) / success_count)::decimal(28, 8)
        as margin_usd,
    coalesce(measured_count, 0) as measured_count,
    coalesce(open_count, 0) as open_count,
    coalesce(unpriced_count, 0) as unpriced_count,
    if(figures.by_group is null, 0, figures.tokens) as tokens,
    coalesce(figures.unpriced_tokens, 0) as unpriced_tokens,
    figures.estimated_usd,
    if(compares_runs(), changes.previous_tokens, null) as previous_run_count,
    if(compares_runs(), previous_cost_usd, null) as previous_cost_usd,
    if(compares_runs(), change_usd, null) as change_usd,
    if(compares_runs(), more_tokens_usd, null) as more_runs_usd,
    if(compares_runs(), dearer_tokens_usd, null) as dearer_runs_usd,
    if(compares_runs(), coalesce(previous.unpriced_tokens, 0), null) as previous_unpriced_tokens,
    previous.tokens as previous_tokens,
    previous.estimated_usd as previous_estimated_usd,
    $least_runs as least_runs
from changes_by_group('as_tokens') as changes
left join figures on figures.by_group is not distinct from changes.by_group
left join previous on previous.by_group is not distinct from changes.by_group
