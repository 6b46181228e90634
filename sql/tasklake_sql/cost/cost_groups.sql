-- One row per group of --by: its tokens and dollars. The report and its total both read it.
--: materialize = true
from cost_by('compared_sums', dimensions_or(['model']))
