-- One row per month of usage, statement that has lines about it, and group of --by: its cost so far, and its share.
with earlier_lines as (
    select *, spent_at as quarter
    from closed_lines
    where is_by_statement() and month < month_name(local_day($since))
        and usage_month in (select usage_month from statement_rows)
),

all_sums as (
    select usage_month, month, payer, by_group, is_chosen, allocate, tokens, cost_usd from statement_rows
    union all
    select usage_month, month, payer, by_group, is_chosen, allocate, sum(tokens), sum(cost_usd)
    from lines_with_groups('earlier_lines', dimensions_or(['model']))
    group by all
)

from with_shares('all_sums')
