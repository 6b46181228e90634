-- One row per task that has a label: all of its labels as a map, and as one number.
with own as (
    select task_key, key, value from task_labels
),

-- MD5 is the same in every release of DuckDB, but slow, so it is taken once for each label.
numbered as (
    select key, value, (md5_number_lower(concat(strlen(key), ':', key, value)) >> 1)::bigint as label_id
    from (select distinct key, value from own)
),

ids as (
    select task_key, bit_xor(label_id) as labels_id from own inner join numbered using (key, value) group by task_key
),

-- Most tasks share their labels with many others, so a map is made once for each set.
maps as (
    select labels_id, map_from_entries(list_sort(list((key, value)))) as label_map
    from own
    inner join (select labels_id, any_value(task_key) as task_key from ids group by labels_id) using (task_key)
    group by labels_id
)

select task_key, labels_id, label_map from ids inner join maps using (labels_id)
