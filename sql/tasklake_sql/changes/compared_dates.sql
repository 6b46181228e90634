-- One row: the dates of cost-changes, and the start of the period before them, which ends where they start.
--: materialize = true
with lake_end as (
    -- The end of the last export's quarter of an hour. A schedule's exports vary by seconds, and a cut right after the
    -- last would put the estimates of the one a week before on either side by chance.
    select plus_seconds(
        quarter_of(greatest((select max(watched_until) from scope_freshness), (select max(spent_at) from task_costs))), 900
    ) as moment
),

ending as (
    select ended_at, local_day(ended_at) as end_day from (select coalesce($until, greatest(moment, $since)) as ended_at from lake_end)
),

ends as (
    select *, local_day(started_at) as first_day
    from (
        select *, coalesce(
            $since,
            if($until = start_of_day(end_day), start_of_day(end_day - 7), plus_seconds(ended_at, -7 * 86400::bigint))
        ) as started_at
        from ending
    )
),

lengths as (
    select
        *,
        -- A month or a day is as long as the calendar says, whatever the clocks do. Other lengths are elapsed time.
        case
            when started_at <> start_of_day(first_day) or ended_at <> start_of_day(end_day) then null
            when day(first_day) = 1 and end_day = first_day + interval 1 month then interval 1 month
            else to_days(end_day - first_day)
        end as calendar_length
    from ends
)

select
    coalesce(
        start_of_day(first_day - calendar_length), make_timestamptz(2 * epoch_us(started_at) - epoch_us(ended_at))
    ) as previous_started_at,
    started_at,
    ended_at,
    calendar_length
from lengths
