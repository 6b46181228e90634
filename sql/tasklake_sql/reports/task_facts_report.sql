-- One row per row of task_facts that the filters select.
select * replace (
    if($team_label is not null and task_key in (from shared_subtrees), null, subtree_cost_usd) as subtree_cost_usd,
    if($team_label is not null and task_key in (from shared_subtrees), null, subtree_unpriced_tokens) as subtree_unpriced_tokens,
    shown_job(job, run_key) as job
)
from task_facts
where not is_narrowed() or task_key in (select task_key from created_spend where is_narrowed())
