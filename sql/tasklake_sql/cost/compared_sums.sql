-- One row per row of chosen_sums, with its cost on the model of --as-model.
--: only_if = "$as_model is not null"
--: like = "chosen_sums"
select sums.* replace ({'usd': entry_cost(other.net), 'grounding_usd': grounding_cost(other.net)} as what_if)
from chosen_sums as sums
left join (from unit_rates where model = compared_model()) as other
    on other.location = sums.location and applies(other, most_prompt_tokens)
