-- One row per agent, label key or label in the command that no task has, with the nearest one that a task does have.
with wanted_labels as (
    select label, split_part(label, '=', 1) as key from (select unnest($labels) as label)
    union
    select null, dimension[7:] from (select unnest($by) as dimension) where dimension like 'label:%'
),

known_keys as (
    select distinct key from given_labels
),

wanted as (
    select 'agent' as kind, '' as prefix, $agent as name where $agent is not null
    union
    select 'label', '', key from wanted_labels
    union
    select 'label', key || '=', label[len(key) + 2:]
    from wanted_labels
    where key in (from known_keys) and label <> key || '='
),

known as (
    select distinct 'agent' as kind, '' as prefix, agent as name from tasks where $agent is not null
    union all
    select 'label', '', key from known_keys
    union all
    select distinct 'label', key || '=', value from given_labels where key in (select split_part(unnest($labels), '=', 1))
),

compared as (
    select wanted.*, known.name as known_name, jaro_winkler_similarity(lower(wanted.name), lower(known.name)) as likeness
    from (from wanted anti join known using (kind, prefix, name)) as wanted
    left join known using (kind, prefix)
)

select
    kind,
    prefix || name as missing,
    prefix || arg_min(known_name, (-likeness, known_name)) filter (where likeness > 0.75) as nearest,
    [prefix || each for each in min(known_name, 8)] as examples
from compared
group by kind, prefix, name
order by kind, missing
