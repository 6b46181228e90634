-- One row per monthly budget of the terms.
select unnest(row)
from (select unnest(from_json(budget_list, $row_shape)) as row from current_terms)
where $budget_label is null or row.label = $budget_label
