-- One row per label that a task has, takes from its nearest ancestor that has it, or is given by a rule. Where a rule's
-- date falls within its life, they are those of its latest spend.
select task_key, key, value, is_inherited
from (
    select task_key, key, value, false as is_inherited from labels
    union all
    select task_key, key, value, true from inherited_labels
)
anti join (from ruled_labels where is_latest) using (task_key, key)

union all

select task_key, key, value, false from ruled_labels where is_latest
