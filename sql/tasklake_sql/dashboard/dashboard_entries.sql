-- One row per priced sum or entry of a chosen task that the page counts, or that cost_changes would compare.
with spend as (
    from priced_sums where is_cut_on_quarters()
    union all by name
    from entry_costs where not is_cut_on_quarters()
)

select
    spend.*,
    is_in_range(spent_at) as is_counted,
    -- NULL where it lies in neither of the two periods.
    if(spent_at >= previous_started_at and spent_at < ended_at, spent_at < started_at, null) as is_previous,
    -- Only backlog whose task lived across the start of a period can be in the wrong one.
    is_backlog and (crosses(previous_started_at) or crosses(started_at)) as may_be_misplaced
from spend
cross join compared_dates
where ($since is null or spent_at >= (select previous_started_at from compared_dates))
    and ($until is null or spent_at < $until)
    and is_spend_chosen(task_key, labels)
