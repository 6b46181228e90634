-- Lines of spend, each with its `payer` and with the `allocate` of its month. `lines` needs usage_month, labels_id, agent
-- and project. `labelled` names the labels of each labels_id, and `paid_by` rows like those of closed_terms.
create macro with_payers(lines, labelled := null, paid_by := null) as table
with months as not materialized (
    select
        own.*,
        coalesce(closed.charge_by, open.charge_by) as charge_by,
        if(closed.month is null, open.allocate, closed.allocate) as allocate
    from query_table(lines) as own
    left join query_table(paid_by) as closed on closed.month = own.usage_month
    cross join (from query_table(paid_by) where month is null) as open
)

select months.*, case charge_by when 'agent' then agent when 'project' then project when '' then '' else value end as payer
from months
left join (select task_key as set_id, 'label:' || key as dimension, value from query_table(labelled)) as sets
    on set_id = labels_id and dimension = charge_by;

-- One row per month of usage, statement that has lines about it, and group: the group's own cost on all statements so
-- far, and its share of that month's cost with no payer. Each month is shared by its own usage, so a refund goes to those
-- who paid. `sums` has the tokens and cost of each month of usage, statement and group.
create macro with_shares(sums) as table
with so_far as (
    select
        usage_month, statements.month, payer, by_group, is_chosen, allocate,
        sum(tokens) as tokens,
        coalesce(sum(cost_usd), 0) as cost_usd
    from query_table(sums) as own
    inner join (select distinct usage_month, month from query_table(sums)) as statements using (usage_month)
    where own.month <= statements.month
    group by all
),

-- A payer's share is worked out first, so that it is the same however --by or a filter splits the payer.
payers as (
    select
        usage_month, month, payer,
        sum(if(payer is null, sum(cost_usd), 0)) over of_month as pool,
        case
            when payer is null or allocate is null then 0
            when allocate = 'even' then (sum(tokens) > 0)::int
            else greatest(sum(cost_usd), 0)
        end as weight
    from so_far
    group by usage_month, month, payer, allocate
    window of_month as (partition by usage_month, month)
),

shares as (
    select
        usage_month, month, payer,
        sum(weight) over of_month > 0 as has_payers,
        share_of_pool(pool, weight, sum(weight) over (of_month order by payer), sum(weight) over of_month) as share_usd
    from payers
    window of_month as (partition by usage_month, month)
),

-- Within a payer, groups take by cost or alike. A group that a filter cuts in two is then split by tokens.
weighted as (
    select *, case
        when allocate is distinct from 'even' then greatest(cost_usd, 0)
        when tokens <= 0 then 0
        else (tokens / sum(greatest(tokens, 0)) over (partition by usage_month, month, payer, by_group))::decimal(38, 18)
    end as weight
    from so_far
)

select
    weighted.* exclude (tokens, weight),
    case
        when weighted.payer is null and has_payers then -cost_usd
        else share_of_pool(share_usd, weight, sum(weight) over (of_payer order by by_group, is_chosen), sum(weight) over of_payer)
    end as allocated_usd
from weighted
inner join shares
    on shares.usage_month = weighted.usage_month and shares.month = weighted.month
    and shares.payer is not distinct from weighted.payer
window of_payer as (partition by weighted.usage_month, weighted.month, weighted.payer);

-- One row per row of `costs`, which with_shares gave: what the group owes for that month by then, in whole cents or yen.
-- A month with an invoice is scaled to it.
create macro in_cents(costs) as table
with parts as (
    select
        usage_month, owed.month, payer, by_group, is_chosen, owed.allocate,
        allocated_usd,
        owed.cost_usd + allocated_usd as part_usd,
        sum(part_usd) over (partition by usage_month, owed.month) as total_usd,
        coalesce(invoice_currency, 'USD') as currency,
        (10 ** coalesce(invoice_decimals, 2))::bigint as units_in_one,
        coalesce(invoice_amount, round(total_usd, 2)::decimal(18, 3)) * units_in_one as total_units,
        if(invoice_amount is null, 1, invoice_amount / total_usd) as rate,
        -- A double can't tell the cents of a trillion rupiah, so it holds only what the rate's whole part leaves over.
        if(invoice_amount is null, 100, floor(total_units / nullif(total_usd, 0)))::decimal(38, 0) as whole_rate,
        if(invoice_amount is null, 0, (total_units - total_usd * whole_rate) / total_usd) as rest_of_rate
    from query_table(costs) as owed
    left join standing_closes on standing_closes.month = usage_month
    -- If corrections leave an invoiced month no cost to share it by, it stays with those who paid it.
    qualify invoice_amount is null or total_usd > 0
),

-- Payers are rounded first, so that each pays the same however --by or a filter splits it.
exact_payers as (
    select usage_month, month, payer, total_units, in_units(sum(part_usd), whole_rate, rest_of_rate) as units
    from parts
    group by usage_month, month, payer, total_units, whole_rate, rest_of_rate
),

payers as (
    select usage_month, month, payer, whole_units(units, total_units, (usage_month, month), payer) as payer_units
    from exact_payers
),

exact_groups as (
    select parts.*, payer_units, in_units(part_usd, whole_rate, rest_of_rate) as units
    from parts
    inner join payers
        on payers.usage_month = parts.usage_month and payers.month = parts.month
        and payers.payer is not distinct from parts.payer
)

select
    usage_month, month, payer, by_group, is_chosen, allocate, allocated_usd, part_usd, currency, rate, units_in_one,
    whole_units(units, payer_units, (usage_month, month, payer), (by_group, is_chosen))::bigint
        * (1000 // units_in_one) * 0.001 as amount
from exact_groups;

-- A row's `units` as a whole number, so that the rows of each `pool` add up to `total`. All are rounded down, and the
-- units that are then missing go to those that lost most. `place` decides a tie.
create macro whole_units(units, total, pool, place) as
    floor(units) + (
        row_number() over (partition by pool order by floor(units) - units, place)
        <= total - sum(floor(units)) over (partition by pool)
    )::int;

-- The same for dollars, which come to whole cents. What is unknown counts as 0.
create macro whole_cents(usd, total_usd, pool, place) as
    whole_units(100 * coalesce(usd, 0), 100 * total_usd, pool, place)::bigint * 0.01;

-- Dollars in the currency of a charge, at the rate that in_cents gave. Those of a month with no invoice stay exact.
create macro at_rate(usd, rate) as if(rate = 1, usd::decimal(38, 9), (usd::double * rate)::decimal(38, 9));

-- Halves go up even below zero, so that adding whole cents before rounding is the same as adding them after.
create macro nearest_cent(usd) as floor(100 * coalesce(usd, 0) + 0.5)::bigint * 0.01;

-- One row per month, group and currency: what the group owes by that statement, less what it owed by the one before.
-- `amounts` is what in_cents gave, and `sums` has the rows of the statements. With no dimensions, a group is a payer.
create macro charges_from(amounts, sums := null, dimensions := []) as table
with changes as (
    select
        month, charged_group(payer, by_group, dimensions) as charged, currency, is_chosen, payer, allocate, part_usd,
        month = usage_month as is_usage,
        amount - coalesce(lag(amount) over (partition by usage_month, payer, by_group, is_chosen order by month), 0) as amount
    from query_table(amounts)
),

unpriced as (
    select month, charged_group(payer, by_group, dimensions) as charged, sum(unpriced_tokens)::bigint as tokens
    from query_table(sums)
    where line = 'usage' and is_chosen
    group by all
),

totals as (
    select
        month, charged, currency,
        bool_or(is_usage) as has_usage,
        -- Its cost has gone to the others.
        bool_and(payer is null) and bool_or(is_usage and allocate is not null) as is_spread,
        sum(part_usd) filter (where is_usage) as usage_usd,
        coalesce(sum(amount) filter (where is_usage), 0) as usage_amount,
        coalesce(sum(amount) filter (where not is_usage), 0) as correction_amount
    from changes
    where is_chosen and month in (select month from query_table(sums))
    group by all
),

known as (
    select totals.*, coalesce(unpriced.tokens, 0) as unpriced_tokens, unpriced_tokens > 0 and usage_usd = 0 as is_unknown
    from totals
    left join unpriced on has_usage and unpriced.month = totals.month and unpriced.charged is not distinct from totals.charged
)

select
    month,
    charged,
    if(is_unknown, null, usage_amount)::decimal(18, 3) as usage_amount,
    correction_amount::decimal(18, 3) as correction_amount,
    if(is_unknown and correction_amount = 0, null, known.usage_amount + correction_amount)::decimal(18, 3) as amount,
    currency,
    unpriced_tokens
from known
where known.usage_amount <> 0 or correction_amount <> 0 or unpriced_tokens > 0 or (has_usage and not is_spread);

-- Choosing a struct's field, where `if` would not, lets the type follow the dimensions.
create macro charged_group(payer, by_group, dimensions) as
    struct_extract({'of_payer': {'payer': payer}, 'asked': by_group}, if(dimensions = [], 'of_payer', 'asked'));

-- A row's part of a pool, given its weight, the weights up to and including it, and all weights. It is the step between
-- two rounded running totals, so the parts add up to the pool exactly.
create macro share_of_pool(pool, weight, so_far, total) as pool_up_to(pool, so_far, total) - pool_up_to(pool, so_far - weight, total);

-- The part of a pool that goes with this much of all the weight.
create macro pool_up_to(pool, weight, total) as
    if(weight = total, pool, (pool::double * (weight / total))::decimal(38, 9)::decimal(38, 18));

-- Dollars in cents or yen, to a millionth, at a rate that is given as a whole number and the rest.
create macro in_units(usd, whole_rate, rest_of_rate) as
    (usd * whole_rate + (usd::double * rest_of_rate)::decimal(38, 18))::decimal(38, 6);
