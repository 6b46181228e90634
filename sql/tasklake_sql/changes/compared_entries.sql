-- One row per priced sum or entry of a chosen task, within the dates or the period before them.
with spend as (
    from priced_sums where is_cut_on_quarters()
    union all by name
    from entry_costs where not is_cut_on_quarters()
)

select
    -- For --by period, earlier spend moves on by one length, to the period that it is compared with.
    spend.* replace (
        case
            when 'period' not in $by or spent_at >= started_at then spent_at
            when calendar_length is not null then timezone($tz, timezone($tz, spent_at) + calendar_length)
            else make_timestamptz(epoch_us(spent_at) + epoch_us(ended_at) - epoch_us(started_at))
        end as spent_at
    ),
    spend.spent_at < started_at as is_previous
from spend
cross join compared_dates
where spend.spent_at >= (select previous_started_at from compared_dates)
    and spend.spent_at < (select ended_at from compared_dates)
    and is_spend_chosen(task_key, labels)
