-- As tree_stamps, for the lines and the charges of a statement. A correction counts in its month of usage too. Where
-- $label_key is not the payer, any payer's cents can be any value's, which NULL stands for.
with payer_key as (
    select bool_and(charge_by = 'label:' || $label_key) as is_payer from asked_terms
),

owed as (
    select
        month, usage_month, payer, is_chosen, allocate, part_usd,
        amount - coalesce(lag(amount) over (partition by usage_month, payer, by_group, is_chosen order by month), 0) as change
    from owed_amounts
),

-- The cost with no payer has all gone to the others.
shared_out as (
    select month from owed, payer_key
    where payer is null and is_payer
    group by month
    having bool_or(allocate is not null) and bool_and(change = 0)
),

parts as (
    select month, usage_month, coalesce(value, '') as value, is_line_chosen(lines) as is_wanted, hash(lines) as stamp
    from statement_lines as lines
    left join (select task_key as labels_id, value from line_labels where key = $label_key) using (labels_id)

    union all

    select month, usage_month, if(is_payer, coalesce(payer, ''), null), is_chosen and change <> 0, hash(owed)
    from owed, payer_key
),

sums as (
    select month, usage_month, value, sum(stamp) as stamp, bool_or(is_wanted) as is_wanted from parts group by all
)

select
    stamped as month,
    value,
    sum(stamp)::varchar as stamp,
    value = '' and stamped in (from shared_out) as is_shared_out,
    bool_or(is_wanted and month = stamped) as has_data
from (select *, unnest([month, usage_month]) as stamped from sums)
where value is null or value in (select value from sums where is_wanted)
group by stamped, value
