-- One row per row of task_facts that the filters select.
from task_facts where not is_narrowed() or task_key in (select task_key from created_spend where is_narrowed())
