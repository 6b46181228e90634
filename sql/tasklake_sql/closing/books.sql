-- One row: how far the months are closed, and what that means for the month that is asked for.
--: [parameters]
--: is_closing = { type = "boolean", meaning = "Whether the statement of $month is being frozen.", default = false }
--: is_charging = { type = "boolean", meaning = "Whether charges are wanted, and the dates are whole months.", default = false }
--: is_month_closed = { type = "boolean", meaning = "Whether $month is closed, or closed months hold all of the dates.", taken_from = "books" }
select
    coalesce(any_value(tz), $lake_tz) as zone,
    max(month) as latest_month,
    month_name(strptime(latest_month, '%Y-%m') + interval 1 month) as next_month,
    -- A close that skips months takes the adjustments that were waiting in the first of them.
    if($is_closing, month_name($month), next_month) as adjusted_month,
    coalesce(
        bool_or(month = month_name($month))
        or sum(greatest(seconds_between(greatest(started_at, $since), least(ended_at, $until)), 0))
            = seconds_between($since, $until),
        false
    ) as is_month_closed
from standing_closes
