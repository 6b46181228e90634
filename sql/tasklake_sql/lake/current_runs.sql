-- One row per run of an import, or of a source that is not retired. No more is expected of a retired one.
from export_runs
where scope not in (select scope from known_scopes where retired_as is not null) and outcome not in ('deleted', 'excluded')
