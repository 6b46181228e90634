-- One row per model and basis among the entries that a report covers.
select
    model,
    priced_as,
    price_source,
    is_assumed,
    basis,
    sum(tokens) as tokens
from priced_entries
where (getvariable('is_lifetime') or is_in_range(spent_at))
    and (not has_task_filter() or task_key in (from chosen_tasks))
group by all
order by tokens desc, model, basis
