-- For the hour grain, a period is an instant: the same local hour comes twice when clocks go back.

create or replace macro period_of(moment) as
    plus_seconds(quarter_of(moment), -60 * minute(timezone(report_zone(), quarter_of(moment))));

create or replace macro period_step() as interval 15 minutes;
