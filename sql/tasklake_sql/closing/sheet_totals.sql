-- One row: the totals, in cents, to which each sheet of the workbook adds up.
--: materialize = true
select
    nearest_cent(cost_usd - coalesce(adjustment_usd, 0)) as all_usage,
    nearest_cent(cost_usd) - all_usage as all_adjustments
from statement_totals
