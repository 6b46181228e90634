-- One row per rule for labels of the terms.
select unnest(row) from (select unnest(from_json(label_rules, $row_shape)) as row from current_terms)
