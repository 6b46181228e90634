-- One row per sum of spend, with its cost. It adds up as priced_entries does, for the chosen dates and for any period of
-- the calendar, from far fewer rows. Whatever needs single calls, or cuts time elsewhere, must read priced_entries.
select
    * exclude (day, unpriced_tokens) rename (cost_basis as basis),
    null::struct(usd decimal(38, 18), grounding_usd decimal(38, 18)) as what_if
from cut_costs
