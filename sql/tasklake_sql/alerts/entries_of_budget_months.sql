-- One row per priced sum of a chosen task in the months that monthly-budgets shows, for its notes on prices.
select *
from priced_sums
where exists (from budget_list)
    and is_spend_chosen(task_key, labels)
    and spent_at >= (select min(starts_at) from budget_months where is_asked)
    and spent_at < (select max(ends_at) from budget_months where is_asked)
