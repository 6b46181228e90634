-- One row per closed month: who pays for it, and how its cost with no payer is shared. One with no month stands for all
-- that are open. A close from before the lake had terms shared nothing, and takes the payer of the first terms.
--: materialize = true
select
    month,
    coalesce(charge_by, (select arg_min(charge_by, run_number) from terms), $charge_by) as charge_by,
    nullif(allocate, 'none') as allocate,
    charge_by is null as lacks_terms
from standing_closes

union all

select null, $charge_by, (select nullif(allocate, 'none') from current_terms), false
