-- One row per budget and month: what is spent, what is not known, and where the month will end at the pace so far.
--: materialize = true
with paced as (
    select
        *,
        -- Backlog from before the month hides when its spend fell. Where there is much, only the time since shows the pace.
        case
            when sum(if(may_be_older, cost_usd, 0)) over budget_month > 0.1 * sum(cost_usd) over budget_month
                then max(if(may_be_older, last_spent_at, null)) over budget_month
        end as paced_since
    from budget_quarters
    window budget_month as (partition by name, month)
),

spend as (
    select
        name,
        month,
        sum(cost_usd) as known_usd,
        unnest(basis_facts(basis, tokens, cost_usd)),
        sum(if(basis = 'unreported', row_count, 0))::bigint as unreported_tasks,
        sum(cost_usd) filter (where may_be_older) as older_usd,
        sum(unread_tokens) / nullif(sum(tokens), 0) as own_unread_share,
        sum(if(is_new, cost_usd, 0)) as new_usd,
        any_value(paced_since) as paced_since,
        sum(if(not may_be_older and coalesce(last_spent_at > paced_since, true), cost_usd, 0)) as paced_usd,
        bool_or(has_chosen_task) as has_chosen_task
    from paced
    group by name, month
),

once as (
    select name, month, sum(cost_usd) as once_usd
    from past_runaways
    inner join spend using (name)
    where month = (select this_month from alert_clock) and coalesce(spent_at > paced_since, true)
    group by name, month
),

-- Backlog that counts in a later month, though its task was alive in this one.
later as (
    select name, months.month, sum(cost_usd) as later_usd, bool_or(basis = 'unpriced') as has_later_unpriced
    from budget_quarters as quarters
    inner join budget_months as months on backlog_month <= months.month and months.month < quarters.month
    group by name, months.month
),

unread as (
    select month, sum(unread_tokens) / nullif(sum(tokens), 0) as month_unread_share
    from spend_quarters
    where label is null
    group by month
),

sums as (
    select
        * replace (coalesce(unpriced_tokens, 0) as unpriced_tokens),
        sees_no_task and coalesce(last_seen_at < ends_at, true) as is_unseen,
        budget_list.project is not null
        and list_has_any(watched, [budget_list.project, budget_list.project_number]) is not true as lacks_project,
        -- No spend is $0. Spend that is all unpriced, or that no export could have seen, is unknown.
        if(spend.name is null and starts_at <= as_of and not is_unseen and not lacks_project, 0, known_usd) as spent_usd,
        -- The smallest tasks are read last, so a small budget may still wait when the month no longer does.
        coalesce(greatest(own_unread_share, month_unread_share), 0) as unread_share,
        coalesce(older_usd, 0) as backlog_usd,
        (
            select list(failed.source order by failed.source)
            from failed_sources as failed
            where (failed.project is null or covers_project(budget_list, failed.project)) and coalesce(last_good_at < ends_at, true)
        ) as unread_sources,
        seconds_between(coalesce(paced_since, starts_at), as_of) / 86400 as paced_days,
        seconds_between(starts_at, as_of) / 86400 as days_gone,
        seconds_between(as_of, ends_at) / 86400 as days_left
    from budget_list
    cross join budget_months
    cross join (select list(project) as watched from watched_projects)
    cross join (select count(*) > 0 as sees_no_task, max(last_seen_at) as last_seen_at from empty_listings)
    left join spend using (name, month)
    left join once using (name, month)
    left join later using (name, month)
    left join unread using (month)
)

select
    *,
    is_asked and (has_chosen_task or not has_task_filter()) as is_shown,
    spent_usd is not null and unpriced_tokens = 0 and coalesce(unreported_tasks, 0) = 0 and unread_sources is null
    and not is_unseen and not lacks_project and unread_share <= 0.01
    and has_later_unpriced is not true and coalesce(later_usd, 0) <= least(0.01 * spent_usd, monthly_usd - spent_usd)
        as is_whole,
    greatest(coalesce(paced_usd, 0) - coalesce(once_usd, 0), 0)::double / paced_days as daily_usd,
    case
        when days_left <= 0 then spent_usd
        when paced_days >= 1 then spent_usd + round(daily_usd * days_left, 6)::decimal(38, 6)
    end as forecast_usd,
    -- A column of monthly_budgets, which is also read where no Python runs. Notes and messages quote it.
    case
        when spent_usd is null then 'unknown, as the spend is'
        when days_left <= 0 then 'what was spent, as the month is over'
        when days_gone < 1 then 'unknown in the first day of a month'
        when paced_days < 1 then 'unknown until exports have watched for a day, as backlog shows no pace'
        else format(
            'linear: spent plus ${:,.2f} a day, the average of the last {:.1f} days{}, for the {:.1f} days left{}',
            round(daily_usd, 2), paced_days, if(backlog_usd > 0, ' without backlog', ''), days_left,
            if(once_usd > 0, format('. A runaway that has stopped (${:,.2f}) counts once', round(once_usd::double, 2)), '')
        )
    end as forecast_method
from sums
