-- One row per monthly budget of the terms.
select unnest(row)
from (select unnest(from_json(budget_list, $row_shape)) as row from current_terms)
-- Any other budget would show the spend of other teams.
where $team_label is null or row.label = $team_label
