-- One row per project that some task or source of the lake names by its number, though its id is known.
--: materialize = true
from project_numbers
where project_number in (select project from project_spellings union all select split_part(wildcard, '/', 2) from log_searches)
