-- One row per model invocation, and one per change in the budget tokens that no model call covers.
with calls as (
    select id, tree_model_calls.*, input_tokens - cached_tokens + output_tokens + thought_tokens as tokens
    from tree_model_calls
    inner join members using (task_key)
),

-- An unreported task's tokens are inside another task's figure, so its calls cover that one's.
covering_calls as (
    select
        if(own_tokens is null, coalesce(containers.container, stray_shares.id, calls.id), calls.id) as id,
        called_at,
        tokens
    from calls
    inner join members using (id)
    left join containers on containers.id = calls.id and containers.measure = 'tokens'
    left join stray_shares
        on stray_shares.root = members.root and is_largest and stray_shares.measure = 'tokens'
),

covered as (
    select id, called_at, sum(sum(tokens)) over (partition by id order by called_at) as tokens_so_far
    from covering_calls
    group by id, called_at
),

changes as not materialized (
    from past_changes union all by name from new_changes
),

readings as (
    select
        *,
        sum(tokens) over in_order as tokens_so_far,
        -- The Date header is cut to the second. The last reading is set against every call, so that a token that
        -- the ledger showed early is still counted once.
        if(lead(id) over in_order is null, 'infinity', plus_seconds(observed_at, 1)) as calls_until
    from changes
    where id in (select id from covered)
    window in_order as (partition by id order by run_number)
),

uncovered as (
    select readings.*, greatest(0, readings.tokens_so_far - coalesce(covered.tokens_so_far, 0)) as uncovered_so_far
    from readings
    asof left join (select id, epoch_us(called_at) as micros, tokens_so_far from covered) as covered
        on covered.id = readings.id and covered.micros < coalesce(epoch_us(calls_until), 9e18::bigint)
),

estimated as (
    select id, observed_at, priced_at, is_backlog, tokens
    from changes
    where id not in (select id from covered)

    union all

    select
        id,
        observed_at,
        priced_at,
        is_backlog,
        (uncovered_so_far - coalesce(lag(uncovered_so_far) over (partition by id order by run_number), 0))::bigint
    from uncovered
),

metered as (
    select
        id,
        called_at,
        tokens,
        tool_use_tokens,
        coalesce(invocations, [struct_pack(input_tokens, cached_tokens, output_tokens, thought_tokens)]) as billed,
        unnest(billed) as invocation,
        unnest(range(len(billed))) = 0 as is_first
    from calls
),

entries as (
    select id, observed_at as spent_at, priced_at, false as is_metered, is_backlog, tokens
    from estimated
    where tokens <> 0

    union all by name

    select
        id,
        called_at as spent_at,
        called_at as priced_at,
        true as is_metered,
        false as is_backlog,
        if(is_first, tokens, 0) as tokens,
        invocation.input_tokens,
        invocation.cached_tokens,
        invocation.output_tokens + invocation.thought_tokens as output_tokens,
        if(is_first, tool_use_tokens, 0) as tool_use_tokens
    from metered
),

goal_tasks as (
    select ancestry.id, arg_min(ancestor, distance) as goal_task
    from ancestry
    where ancestor in (select id from listed where has_goals)
    group by ancestry.id
)

select
    members.part,
    members.task_key,
    root.task_key as root_key,
    goal_task.task_key as goal_task_key,
    split_part(members.task_key, '/', 2) as project,
    listed.agent,
    listed.model,
    listed.status,
    entries.* exclude (id)
from entries
inner join members using (id)
inner join members as root on root.id = members.root
left join listed on listed.id = entries.id
left join goal_tasks on goal_tasks.id = entries.id
left join members as goal_task on goal_task.id = goal_tasks.goal_task
