-- One row per label of each set that a line can name. The set takes the place of a task in the macros for labels.
-- It is read more than once.
--: materialize = true
select labels_id as task_key, key, value, true as is_frozen from closed_labels

union all

select labels_id, unnest(map_keys(label_map)), unnest(map_values(label_map)), false
from (select labels_id, any_value(labels) as label_map from task_costs where labels_id is not null group by labels_id)
where labels_id not in (select labels_id from closed_labels)
