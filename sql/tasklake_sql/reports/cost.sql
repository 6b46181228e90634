-- One row per group of --by: its tokens and dollars. Periods come in order, and then the dearest group first.
select
    unnest(by_group),
    columns(lambda name: name not in ('by_group', 'backlog_usd', 'unpriced_models', 'what_if_gaps', if($as_model is null, 'what_if_usd', '')))
from cost_groups
order by period_in(by_group, dimensions_or(['model'])), cost_usd desc nulls last, tokens desc, by_group
