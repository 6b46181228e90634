-- One row per label that a task is given itself, or had for its spend before the date of a rule.
select task_key, key, value from task_labels where not is_inherited
union all
select task_key, key, value from ruled_labels where not is_latest
union all
select task_key, key, value from labels semi join (from ruled_labels where since is not null) using (task_key, key)
