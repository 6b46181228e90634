-- One row per row of closed_terms, under any --allocate.
-- A close from before the lake had terms was charged by the first label of each command. So that its figures stay, a
-- command that does not ask for the payer still goes by that label.
--: materialize = true
with asked as (
    select list_filter($by, lambda each: each like 'label:%') || ['label:' || split_part(each, '=', 1) for each in coalesce($labels, [])]
        as asked_labels
)

select
    month,
    case
        when not lacks_terms or charge_by in asked_labels or 'payer' in $by then charge_by
        when $allocate is null and $by = [] then charge_by
        else coalesce(asked_labels[1], if($allocate is null, '', charge_by))
    end as charge_by,
    if($allocate is null, allocate, nullif($allocate, 'none')) as allocate,
    $allocate <> coalesce(closed_terms.allocate, 'none') as is_what_if
from closed_terms, asked
