-- One row per erased twin task, from its first erasure.
select log_erasures.* replace (new_key as task_key, digest_of_key(new_key) as key_digest)
from log_erasures
inner join twin_tasks using (task_key)
qualify row_number() over (partition by new_key order by run_number) = 1
