-- One row per period of the charts, quiet ones included, and how many tasks waited for input at any time in it.
with periods as (
    select period
    from periods_between((select first_at from dashboard_span), (select exported_at from dashboard_span))
    union
    select by_group.period from dashboard_sums where is_counted
),

waits as (
    select task_key, period_of(started_at) as first_period, period_of(waited_until - interval 1 microsecond) as last_period
    from input_waits
)

select period, count(distinct task_key) as waiting_count
from periods
left join waits on period between first_period and greatest(first_period, last_period)
group by period
order by period
