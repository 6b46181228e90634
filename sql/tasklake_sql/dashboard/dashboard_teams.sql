-- One row per value of one of the page's labels that has spend within the dates, dearest first.
select by_group[group_columns([$dimension])[1]]::varchar as name
from dashboard_sums
where is_counted and name is not null
group by name
order by sum(cost_usd) desc nulls last, name
