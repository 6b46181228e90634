-- One row per moment at which a row of task_costs begins, for what needs no more than when there was spend.
select spent_at from task_costs
