-- One row per budget and row of spend_quarters that counts toward it.
select name, quarters.*, coalesce(backlog_month < month, false) as may_be_older
from budget_list as budgets
inner join spend_quarters as quarters on counts_toward(budgets, quarters.label, quarters.agent, quarters.project)
