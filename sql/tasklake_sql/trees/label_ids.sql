-- One row per task that has a label, with one number that stands for all of its labels.
-- MD5 is the same in every release of DuckDB, but slow, so it is taken once for each label.
with numbered as (
    select key, value, (md5_number_lower(concat(strlen(key), ':', key, value)) >> 1)::bigint as label_id
    from (select distinct key, value from task_labels)
)

select task_key, bit_xor(label_id) as labels_id
from task_labels
inner join numbered using (key, value)
group by task_key
