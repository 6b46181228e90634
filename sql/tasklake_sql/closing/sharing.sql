-- One row: whether cost with no payer is shared, and the payer and the sharing of $month or else of the open months.
--: [parameters]
--: is_shared = { type = "boolean", meaning = "False where no month's cost is shared, which spares that work.", taken_from = "sharing", default = true }
with months as (
    select
        month, own.charge_by, asked.allocate, is_what_if,
        if(month is null, not $is_month_closed, is_in_range(started_at) or started_at < $since and ended_at > $since) as is_asked
    from asked_terms as asked
    inner join (select month as own_month, charge_by from closed_terms) as own on own_month is not distinct from month
    left join (select month, started_at, ended_at from standing_closes) using (month)
)

select
    bool_or(allocate is not null) as is_shared,
    bool_or(allocate is not null and is_asked) as is_asked_shared,
    bool_or(is_what_if and is_asked) as is_what_if,
    unnest(arg_min({'charge_by': charge_by, 'allocate': allocate}, month is null) filter (where month is null or month = month_name($month)))
from months
