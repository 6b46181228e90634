-- One row per task that spent within the dates. Empty, and so free, without --within-dates.
select root_key, task_key, sum(tokens)::bigint as tokens
from priced_sums
where is_within_dates() and is_in_range(spent_at)
group by root_key, task_key
