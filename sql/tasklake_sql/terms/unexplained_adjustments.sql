-- One row per closed month, cause and payer: what other terms than those of the closes would adjust. A close from before
-- the lake had terms recorded no rules, so they show only as labels that moved in a tree whose own labels stayed.
with relabelled as (
    select task_key
    from log_versions
    semi join (from log_versions where run_number > (select max(run_number) from standing_closes)) using (task_key)
    group by task_key
    having count(distinct (task ->> 'labels', task ->> 'parentTaskId')) > 1
),

changed_trees as (
    select root_key from task_spend semi join relabelled using (task_key)
),

lines as (
    from open_adjustments where cause = 'rate' or (cause = 'label' and root_key not in (from changed_trees))
)

select usage_month as month, cause, payer, sum(cost_usd) as moved_usd
from with_payers('lines', labelled := 'line_labels', paid_by := 'closed_terms')
group by all
having sum(cost_usd) <> 0 or sum(tokens) <> 0
order by all
