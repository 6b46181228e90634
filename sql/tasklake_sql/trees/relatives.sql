-- One row per task in a tree that any of `seeds` belonged to, with the part that holds it.
with old_roots as (
    select root_key from old_task_spend where task_key in (select task_key from seeds)
    union
    select task_key from seeds
)

select task_key, part
from old_task_spend
where root_key in (from old_roots)
