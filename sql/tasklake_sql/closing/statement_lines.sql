-- One row per line of the statements that are asked for: frozen lines, live entries of open months, and the adjustments
-- that no close has frozen yet.
select true as is_closed, * exclude (run_number, line_number, spent_at), spent_at as quarter
from closed_lines
where is_asked_for(month, spent_at)

union all by name

select false as is_closed, usage_month as month, 'usage' as line, usage_month, live_lines.* exclude (spent_at)
from live_lines
inner join (select usage_month, quarter from book_quarters where is_open) using (quarter)
where is_in_range(spent_at)

union all by name

select false as is_closed, * from open_adjustments

union all by name

-- Commands refuse before they get here, and say how to go on. This stops a query of the views.
select month from lost_closes where error('A closed month is lost from the lake. Run `tasklake check`.')
