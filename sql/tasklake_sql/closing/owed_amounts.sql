-- One row per row of owed_costs: what the group owes for that month by then, in whole cents or yen.
--: materialize = true
from in_cents('owed_costs')
