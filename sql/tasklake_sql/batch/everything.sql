-- One row per task in the log, in the form of commit/changed.
select task_key, min(filed_at) as filed_at, false as is_known
from log_versions
group by task_key
