-- One row per change in the budget tokens of a task that no model call covers.
-- An unreported task's tokens are inside another task's figure, so its calls cover that one's.
-- It is read once, so a copy would only take memory.
--: materialize = false
with covering_calls as (
    select
        if(own_tokens is null, coalesce(enclosing_lines.container, orphan_deductions.id, tree_members.id), tree_members.id)
            as id,
        called_at,
        input_tokens - cached_tokens + response_tokens + thought_tokens as tokens
    from model_calls
    inner join tree_members using (task_key)
    left join enclosing_lines on enclosing_lines.id = tree_members.id and enclosing_lines.measure = 'tokens'
    left join orphan_deductions
        on orphan_deductions.root = tree_members.root and is_largest and orphan_deductions.measure = 'tokens'
),

covered as (
    select id, called_at, sum(sum(tokens)) over (partition by id order by called_at) as tokens_so_far
    from covering_calls
    group by id, called_at
),

readings as (
    select
        *,
        sum(tokens) over in_order as tokens_so_far,
        -- The Date header is cut to the second. The last reading is set against every call, so that a token that
        -- the ledger showed early is still counted once.
        if(lead(id) over in_order is null, 'infinity', plus_seconds(observed_at, 1)) as calls_until
    from dated_changes
    where id in (select id from covered)
    window in_order as (partition by id order by run_number)
),

uncovered as (
    select readings.*, greatest(0, readings.tokens_so_far - coalesce(covered.tokens_so_far, 0)) as uncovered_so_far
    from readings
    asof left join (select id, epoch_us(called_at) as micros, tokens_so_far from covered) as covered
        on covered.id = readings.id and covered.micros < coalesce(epoch_us(calls_until), 9e18::bigint)
)

select id, run_number, spent_at, is_backlog, backlog_since, tokens
from dated_changes
where id not in (select id from covered)

union all

select
    id,
    run_number,
    spent_at,
    is_backlog,
    backlog_since,
    (uncovered_so_far - coalesce(lag(uncovered_so_far) over (partition by id order by run_number), 0))::bigint
from uncovered
