-- One row per workbook of an open month with tasks that ran in it, and whose own spend no ledger reports.
select coalesce(labels[$label_key], '') as book, count(*) as task_count
from tasks
semi join (from open_spend where spend_source = 'unreported') using (task_key)
inner join (select task_key, labels from task_facts) using (task_key)
where is_template is not true and status <> 'QUEUED' and not lived_outside_dates(tasks)
group by book
