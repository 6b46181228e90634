-- One row per budget and row of spend_quarters that counts toward it.
select name, quarters.*, coalesce(backlog_month < month, false) as may_be_older
from budget_list as budgets
inner join spend_quarters as quarters
    on quarters.label is not distinct from budgets.label
    and (budgets.agent is null or budgets.agent = quarters.agent)
    and (budgets.project is null or quarters.project in (budgets.project, budgets.project_number))
