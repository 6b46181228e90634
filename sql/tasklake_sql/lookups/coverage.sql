-- One row: what the lake does not know about the tasks that a report covers.
with chosen as materialized (
    from chosen_tasks
),

dated as materialized (
    from dated_roots where getvariable('entries') = 'entries_of_trees'
),

goal_trees as materialized (
    select root_key
    from task_spend
    semi join chosen_goals using (task_key)
    where getvariable('entries') = 'entries_of_goals' and is_narrowed()
),

covered as not materialized (
    from task_spend
    where if(
        getvariable('entries') = 'entries_of_goals',
        not is_narrowed() or root_key in (from goal_trees),
        (not has_task_filter() or task_key in (from chosen))
        and (getvariable('entries') <> 'entries_of_trees' or not has_dates() or root_key in (from dated))
    )
),

doubtful as (
    select task_key, spend_source
    from covered
    where spend_source not in ('own_ledger', 'ancestor_ledger')
        and task_key not in (select task_key from tasks where is_template)
),

-- Backlog that is dated after the range may still belong in it.
backlog as (
    select coalesce(sum(tokens), 0) as backlog_tokens
    from spend_entries
    where is_backlog
        and (getvariable('since') is null or spent_at >= getvariable('since')::timestamptz)
        and (not has_task_filter() or task_key in (from chosen))
),

differences as (
    select count(*) as differing_trees
    from (select task_key, subtree_tokens from covered where depth = 0)
    inner join (select task_key, tokens_spent from tasks where tokens_spent is not null and deleted_at is null)
        using (task_key)
    where subtree_tokens <> tokens_spent
)

select
    (select count(*) from doubtful where spend_source = 'unreported') as unreported_tasks,
    (select count(*) from doubtful where spend_source = 'includes_unreported') as doubtful_tasks,
    (select count(*) from doubtful where spend_source = 'outdated_ledger') as outdated_tasks,
    backlog_tokens,
    differing_trees
from backlog, differences
