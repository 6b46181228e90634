-- One row per tree whose cost counts more tokens than its ledgers give, since a model call is never taken back.
select false as is_fault, root_key, cost_tokens, ledger_tokens
from (select root_key, sum(tokens) as cost_tokens from spend_entries group by root_key)
inner join (select root_key, sum(own_tokens) as ledger_tokens from task_spend group by root_key) using (root_key)
where cost_tokens > ledger_tokens
