-- One row per task and era in which it spent. The dates of the rules for labels cut time into eras, each known by its
-- start, and the first by NULL. A task that has not spent is in the era of its creation.
with rules as (
    select list(distinct since) filter (where since is not null) as dates from label_rules
),

spent as (
    select distinct task_key, era_of(spent_at, dates) as since from spend_entries cross join rules where dates is not null
)

select
    task_key,
    if(spent.task_key is null, era_of(created_at, dates), spent.since) as since,
    spent.since is not distinct from max(spent.since) over (partition by task_key) as is_latest
from task_spend
cross join rules
left join spent using (task_key)
left join (select task_key, created_at from tasks) using (task_key)
