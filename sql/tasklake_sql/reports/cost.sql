-- One row per group of --by: its tokens and dollars, and how well they are known.
select * from cost_by('cost_groups')
