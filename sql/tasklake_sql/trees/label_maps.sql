-- One row per set of labels, as a map. Most tasks share their set with many others.
select labels_id, map_from_entries(list_sort(list((key, value)))) as label_map
from task_labels
inner join (select labels_id, any_value(task_key) as task_key from label_ids group by labels_id) using (task_key)
group by labels_id
