-- One row per project of which the lake would know any spend. A deleted one spends no more.
select project from known_scopes where retired_as is distinct from 'excluded'

union

select project from latest_searches where location = '-' and outcome <> 'excluded'

union

-- Those that only imports have shown.
select project from tasks where exists (from export_runs where mode = 'import') and project not in (select project from known_scopes)
