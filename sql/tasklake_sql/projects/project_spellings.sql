-- One row per id or number by which the lake's tasks and sources go.
--: materialize = true
select project
from (select distinct project from tasks union select project from known_scopes)
