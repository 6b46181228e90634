-- One row per rate of the built-in list, and rate of the price file.
select unnest(row) from (select unnest(from_json(price_list, $row_shape)) as row from current_terms)
