-- One row: what the ledgers do not say of the tasks that a report covers.
--: [parameters]
--: tasks = { type = "varchar", meaning = "The relation that the report names as `covers.tasks`.", default = "task_spend" }
--: is_by_time = { type = "boolean", meaning = "Whether the dates choose spend by when it fell.", default = false }
--: compares_trees = { type = "boolean", meaning = "False to spare the join of every root with its task.", taken_from = "server_sums" }
with doubtful as (
    select
        count(*) filter (where spend_source = 'unreported') as unreported_tasks,
        -- A task that has not begun, or was not alive within the dates, hides no spend of theirs.
        bool_or(spend_source = 'unreported' and status is distinct from 'QUEUED' and not (
            $is_by_time and (created_at >= $until or (is_terminal(status) and status_updated_at < $since)) is true
        )) as may_have_spent,
        count(*) filter (where spend_source = 'includes_unreported') as doubtful_tasks,
        count(*) filter (where spend_source = 'outdated_ledger') as outdated_tasks
    from (from query_table($tasks) where spend_source not in ('own_ledger', 'ancestor_ledger'))
    left join tasks using (task_key)
    where is_template is not true and not ($is_cut_at_dates and lived_outside_dates(tasks))
),

differences as (
    select count(*) as differing_trees, sum(abs(subtree_tokens - tokens_spent)) as difference
    from (from query_table($tasks) where depth = 0 and $compares_trees)
    inner join tasks using (task_key)
    where subtree_tokens <> tokens_spent and deleted_at is null and not ($is_cut_at_dates and lived_outside_dates(tasks))
)

select * from doubtful, differences
