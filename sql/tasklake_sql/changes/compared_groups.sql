-- One row per group of --by that has spend in either period: its tokens and dollars in each, and their change.
-- The report and its notes both read it.
--: materialize = true
with grouped as (
    from with_own_groups('compared_entries', dimensions_or(['model']))
)

from changes_by_group('grouped')
