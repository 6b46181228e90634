-- One row, if trees that began outside the dates spent within them: the one that spent most, and what all of them did.
select last_segment(root_key) as root_id, sum(tokens) as tokens, sum(sum(tokens)) over () as missed_tokens
from priced_sums
where is_in_range(spent_at) and is_spend_chosen(task_key, labels) and root_key not in (from dated_roots)
group by root_key
order by sum(tokens) desc, root_key
limit 1
