-- One row per task or source that an alert was about, and whose name changes: the hashes of its old and its new name.
select sha256(name) as old_hash, sha256(name_by_id(name)) as new_hash
from (select task_key as name from task_spend union select root_key from task_spend union select scope from known_scopes)
where name <> name_by_id(name) and sha256(name) in (select subject_hash from log_alerts)
