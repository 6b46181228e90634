-- One row per label that a rule gives a task in an era. Rules apply from the top, each to the labels as those above it
-- left them, and a key that one has set is not set again.
with recursive looked_at as (
    select task_key, key, value
    from (from labels union all from inherited_labels)
    where key in (select if_key from label_rules) and value <> ''
),

-- Tasks that no rule can tell apart are of one kind, and the rules are worked out once for each kind.
members as (
    select
        task_key,
        if(agent in (select agent from label_rules), agent, null) as agent,
        split_part(task_key, '/', 2) as project,
        since as era,
        is_latest,
        labels_id
    from task_spend
    inner join label_eras using (task_key)
    left join (select task_key as root_key, agent from tasks) using (root_key)
    left join (select task_key, bit_xor(hash(key || '=' || value)) as labels_id from looked_at group by task_key) using (task_key)
),

kinds as (
    select kind, list(key || '=' || value) filter (where key is not null) as pairs
    from (select {agent: agent, project: project, era: era, labels_id: labels_id} as kind, min(task_key) as task_key from members group by kind)
    left join looked_at using (task_key)
    group by kind
),

-- Each round finds a kind's next rule.
applied as (
    select kind, coalesce(pairs, []) as pairs, []::varchar[] as set_keys, 0::bigint as position from kinds

    union all

    select
        kind,
        list_append(list_filter(pairs, lambda pair: not starts_with(pair, key || '=')), key || '=' || value),
        list_append(set_keys, key),
        position
    from (
        select kind, pairs, set_keys, min(rules.position) as position
        from applied
        inner join label_rules as rules on rules.position > applied.position
        where not list_contains(set_keys, rules.key)
            and (rules.agent is null or rules.agent = kind.agent)
            and (rules.project is null or kind.project in (rules.project, rules.project_number))
            and (rules.since is null or rules.since <= kind.era)
            and case
                when if_key is null then true
                when if_value = '' then len(list_filter(pairs, lambda pair: starts_with(pair, if_key || '='))) = 0
                else list_contains(pairs, if_key || '=' || if_value)
            end
        group by kind, pairs, set_keys
    )
    inner join label_rules using (position)
)

select task_key, key, value, position, era as since, is_latest
from members
inner join applied
    on members.agent is not distinct from kind.agent and members.project = kind.project
    and members.era is not distinct from kind.era and members.labels_id is not distinct from kind.labels_id
inner join label_rules using (position)
