-- One row per line of a closed month that does not cancel out: what it is today, less what all closes together hold.
-- It is read more than once.
--: materialize = true
with watched as (
    select usage_month, quarter from book_quarters where is_watched
),

-- Each live entry, and each frozen line with its signs turned.
compared as not materialized (
    select true as is_live, live_lines.* exclude (spent_at), usage_month
    from live_lines
    inner join watched using (quarter)

    union all by name

    select
        false as is_live,
        closed_lines.* exclude (run_number, line_number, month, line, cause, spent_at) replace (
            if(needs_paths(), path, null) as path,
            -entry_count as entry_count,
            -tokens as tokens,
            -cost_usd as cost_usd,
            -list_cost_usd as list_cost_usd
        ),
        spent_at as quarter
    from closed_lines
    where spent_at in (select quarter from watched)
),

-- Grouping numbers takes a fraction of the time and memory that text does, so the full comparison is left for these.
drifted_tasks as materialized (
    select distinct hash(task_key) as task_hash
    from compared
    group by
        hash(task_key),
        hash(labels_id, root_key, path, agent, status, quarter, model, priced_as, location, is_metered, basis)
    having is_left_over(entry_count, tokens, cost_usd)
)

select
    * exclude (is_live, entry_count, tokens, cost_usd, list_cost_usd),
    bool_or(is_live) as is_live,
    sum(entry_count)::bigint as entry_count,
    sum(tokens)::bigint as tokens,
    sum(cost_usd) as cost_usd,
    sum(list_cost_usd) as list_cost_usd
from compared
where hash(task_key) in (from drifted_tasks)
group by all
having is_left_over(compared.entry_count, compared.tokens, compared.cost_usd)
