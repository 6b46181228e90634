-- One row per group of one of the page's dimensions, as cost_changes has it, but from the page's own sums.
with grouped as (
    select * replace (by_group[group_columns([$dimension])[1]]::varchar as by_group) from dashboard_sums where is_previous is not null
)

select by_group as name, * exclude (by_group)
from changes_by_group('grouped') as changes
order by size_of_change(changes) desc, name
