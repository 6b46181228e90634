-- One row per --default-model, given as JSON pairs. A NULL agent stands for every other agent.
select pair[1] as agent, pair[2] as model
from (select unnest(from_json($pairs, '[["varchar"]]')) as pair)
