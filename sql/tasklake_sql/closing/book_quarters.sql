-- One row per quarter of an hour of a closed month, and per other one that has spend within the dates. Joining on these
-- is quicker than comparing ranges. A closed one is watched if its changes can be on the statements that are asked for.
-- Stored, so that DuckDB knows it to be small.
--: materialize = true
with closed as (
    select
        month as usage_month,
        make_timestamptz(unnest(range(epoch_us(started_at), epoch_us(ended_at), 900000000))) as quarter
    from standing_closes
)

select usage_month, quarter, false as is_open, is_asked_for(adjusted_month, quarter) as is_watched
from closed
cross join books

union all

select month_name(timezone(zone, quarter)), quarter, true, false
from (select distinct quarter_of(spent_at) as quarter from task_costs where is_in_range(spent_at))
cross join books
where quarter not in (select quarter from closed)
