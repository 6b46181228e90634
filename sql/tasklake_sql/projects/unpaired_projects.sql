-- One row: the ids and numbers in use that the log does not pair, and whether any two of them could be one project.
select list(project) as unpaired, coalesce(bool_or(is_number(project)) and not bool_and(is_number(project)), false) as may_pair
from (select project from tasks union select project from known_scopes)
where project not in (select unnest([project, project_number]) from logged_projects)
