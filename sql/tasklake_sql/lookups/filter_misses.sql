-- One row per agent or label key in the command that no task has.
select 'the agent ' || getvariable('agent') as missing
where getvariable('agent') is not null and not exists (from tasks where agent = getvariable('agent'))

union all

select 'the label ' || key
from (select unnest($label_keys::varchar[]) as key)
where key not in (select distinct key from labels)
