-- One row per fetched record that is a new version.
select fetch_number, task_key, filed_at, created_at
from fetched
inner join filing using (task_key)
anti join outdated_imports using (fetch_number)
where fetch_number not in (select fetch_number from sequence where is_repeat)
