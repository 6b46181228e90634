-- One row per task that only retired sources have watched, so that its last status is no longer news.
with retired as (
    select list(scope) as retired_scopes from known_scopes where retired_as is not null having count(*) > 0
)

select task_key
from observations
cross join retired
where list_has_any(scopes, retired_scopes)
    and list_has_all(retired_scopes, list_filter(scopes, lambda scope: scope not like 'import@%'))
