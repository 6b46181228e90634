-- One row per task that has a label, and era: all of its labels as a map, and as one number.
with own as (
    select task_key, since, is_latest, key, value
    from (from labels union all from inherited_labels) as exported
    inner join label_eras as eras using (task_key)
    where not exists (
        from ruled_labels as ruled
        where ruled.task_key = exported.task_key and ruled.key = exported.key and ruled.since is not distinct from eras.since
    )

    union all

    select task_key, since, is_latest, key, value from ruled_labels
),

-- MD5 is the same in every release of DuckDB, but slow, so it is taken once for each label.
numbered as (
    select key, value, (md5_number_lower(concat(strlen(key), ':', key, value)) >> 1)::bigint as label_id
    from (select distinct key, value from own)
),

ids as (
    select task_key, since, is_latest, bit_xor(label_id) as labels_id
    from own
    inner join numbered using (key, value)
    group by all
),

-- Most tasks share their labels with many others, so a map is made once for each set.
maps as (
    select labels_id, map_from_entries(list_sort(list((key, value)))) as label_map
    from own
    inner join (select labels_id, unnest(any_value({task: task_key, era: since})) from ids group by labels_id)
        on task = task_key and era is not distinct from since
    group by labels_id
)

select task_key, since, is_latest, labels_id, label_map from ids inner join maps using (labels_id)
