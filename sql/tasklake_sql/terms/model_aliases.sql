-- One row per other id of a model with built-in rates.
select unnest(row) from (select unnest(from_json(model_aliases, $row_shape)) as row from current_terms)
