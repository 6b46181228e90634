-- One row per set of labels that any spend has now.
select labels_id, any_value(labels) as label_map from task_costs where labels_id is not null group by labels_id
