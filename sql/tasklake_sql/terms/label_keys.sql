-- One row per key that any task has among its own labels.
select distinct key from labels order by key
