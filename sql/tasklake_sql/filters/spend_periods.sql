-- One row per quarter of an hour with any spend, and its period.
select quarter, period_of(quarter) as period
from (select distinct quarter_of(spent_at) as quarter from task_costs)
