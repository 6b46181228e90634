-- One row per default model of the terms.
select unnest(row) from (select unnest(from_json(default_models, $row_shape)) as row from current_terms)
