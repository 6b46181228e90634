-- The period that holds a moment. That is a date, but an hour is an instant: the same local hour comes twice when
-- clocks go back. Choosing a struct's field, where `if` would not, lets the type follow the grain.
create macro period_of(moment) as struct_extract(
    {
        'instant': plus_seconds(quarter_of(moment), -60 * minute(timezone($tz, quarter_of(moment)))),
        'date': date_trunc($grain, timezone($tz, moment))::date
    },
    if(lower($grain) = 'hour', 'instant', 'date')
);

-- One row per period that has a moment both between these two and within the dates.
create macro periods_between(earliest, latest) as table
with bounds as (
    select
        greatest(earliest, $since) as first_moment,
        least(latest, $until - interval 1 microsecond) as last_moment,
        if(lower($grain) = 'hour', interval 15 minutes, interval 6 hours) as step
)

select distinct period_of(moment) as period
from (
    select unnest(generate_series(first_moment, last_moment, step) || [last_moment]) as moment
    from bounds
    where first_moment <= last_moment
);

-- No period of any zone in use begins inside a quarter of an hour. Summing by quarters first spares most calendar work.
create macro quarter_of(moment) as make_timestamptz(epoch_us(moment) - epoch_us(moment) % 900000000);

-- The date of a moment in the report's zone, whatever --grain says.
create macro local_day(moment) as timezone($tz, moment)::date;

-- The same in the lake's zone, whatever --tz says.
create macro lake_day(moment) as timezone($lake_tz, moment)::date;

-- The first moment of a date in the report's zone.
create macro start_of_day(day) as midnight_in($tz, day);

-- The same in the lake's zone.
create macro start_of_lake_day(day) as midnight_in($lake_tz, day);

-- Where midnight comes twice, DuckDB alone would take the second.
create macro midnight_in(zone, day) as least(
    timezone(zone, day::timestamp),
    plus_seconds(timezone(zone, day::timestamp - interval 1 second), 1)
);

-- A date's month, as 2026-11.
create macro month_name(day) as strftime(day, '%Y-%m');

-- Plain arithmetic: an interval would go through the session's calendar, which is slow.
create macro plus_seconds(moment, seconds) as make_timestamptz(epoch_us(moment) + seconds * 1000000);

-- The moment that many times 24 hours earlier.
create macro days_before(moment, days) as plus_seconds(moment, (-86400 * days)::bigint);

-- The seconds from one moment to another.
create macro seconds_between(earlier, later) as (epoch_us(later) - epoch_us(earlier)) / 1e6;
