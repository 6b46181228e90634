-- One row per adjustment that no close has frozen yet.
with lines as (
    select *, struct_pack(labels_id, root_key, path, agent, status) as place
    from drifted_lines
    where tokens <> 0 or entry_count <> 0
),

-- `now` is where the line's spend belongs today. A rule with a date can give one task two places, so that of the same
-- moment comes first. A line whose task has no live spend in that month stays where it was.
refiled as (
    select lines.* exclude (place), coalesce(of_moment.place, of_month.place, lines.place) as now
    from lines
    left join (select distinct task_key, quarter, place from lines where is_live) as of_moment
        on of_moment.task_key = lines.task_key and of_moment.quarter = lines.quarter
    left join (select task_key, usage_month, min(place) as place from lines where is_live group by all) as of_month
        on of_month.task_key = lines.task_key and of_month.usage_month is not distinct from lines.usage_month
),

-- Each cause takes a frozen line from where it was, and puts it where it is now. Causes apply one after another, so a
-- grouping shows only those that matter to it, and the others cancel out.
moves as (
    select refiled.* exclude (is_live, now) replace (
        if(step - is_out::int >= 1, now.labels_id, labels_id) as labels_id,
        if(step - is_out::int >= 2, now.root_key, root_key) as root_key,
        if(step - is_out::int >= 2, now.path, path) as path,
        if(step - is_out::int >= 3, now.agent, agent) as agent,
        if(step - is_out::int >= 4, now.status, status) as status,
        if(is_out, entry_count, -entry_count) as entry_count,
        if(is_out, tokens, -tokens) as tokens,
        if(is_out, cost_usd, -cost_usd) as cost_usd,
        if(is_out, list_cost_usd, -list_cost_usd) as list_cost_usd
    ), cause
    from refiled
    cross join (values (1, 'label'), (2, 'parent'), (3, 'agent'), (4, 'status')) as steps (step, cause)
    cross join (values (true), (false)) as sides (is_out)
    where not is_live and case cause
        when 'label' then refiled.labels_id is distinct from now.labels_id
        when 'parent' then refiled.root_key <> now.root_key or refiled.path is distinct from now.path
        when 'agent' then refiled.agent is distinct from now.agent
        when 'status' then refiled.status is distinct from now.status
    end
),

-- What is left has other tokens or another cost, and is filed where its task belongs today.
changes as (
    select
        usage_month, task_key, project, quarter, model, priced_as, location, is_metered, basis,
        now.labels_id, now.root_key, now.path, now.agent, now.status,
        sum(entry_count)::bigint as entry_count,
        sum(tokens)::bigint as tokens,
        sum(cost_usd) as cost_usd,
        sum(list_cost_usd) as list_cost_usd
    from refiled
    group by all
    having is_left_over(refiled.entry_count, refiled.tokens, refiled.cost_usd)
)

select (select adjusted_month from books) as month, 'adjustment' as line, *
from (
    -- A new rate can change every line of a month, so lines that differ only in cost skip the steps above.
    select * exclude (is_live), 'rate' as cause from drifted_lines where tokens = 0 and entry_count = 0
    union all by name
    from moves
    union all by name
    select *, case
        when sum(tokens) over of_moment <> 0 or sum(entry_count) over of_moment <> 0 then 'usage'
        when sum(tokens) over of_model <> 0 or sum(entry_count) over of_model <> 0 then 'model'
        else 'rate'
    end as cause
    from changes
    window
        of_moment as (partition by task_key, quarter, is_metered),
        of_model as (partition by task_key, quarter, is_metered, model, location)
)
