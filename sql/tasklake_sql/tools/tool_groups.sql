-- One row per tool and group of --by: the counts and durations of its chosen calls.
-- The report and its notes both read it.
--: materialize = true
with chosen_calls as (
    select *, called_at as spent_at from tool_calls where is_in_range(called_at) and is_chosen(task_key)
),

calls as (
    select by_group, task_key, is_error, duration_seconds from with_groups('chosen_calls', $by || ['tool_name'])
),

counted as (
    select
        by_group,
        count(*) as call_count,
        count(*) filter (where is_error) as error_count,
        -- A call whose outcome the API doesn't give is neither a success nor a failure.
        count(*) - count(is_error) as unknown_count,
        count(*) - count(duration_seconds) as unanswered_count,
        quantile_cont(duration_seconds, [0.5, 0.95, 1]) as quantiles,
        -- Whole microseconds add up the same in any order.
        sum((duration_seconds * 1e6)::bigint) / 1e6 as total_seconds
    from calls
    group by by_group
),

callers as (
    -- Millions of pairs must be told apart here, and hashes take a fraction of the memory that names would.
    select hash(by_group) as group_hash, count(distinct hash(task_key)) as task_count from calls group by group_hash
)

select counted.*, task_count
from counted
inner join callers on group_hash = hash(by_group)
