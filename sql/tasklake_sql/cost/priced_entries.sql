-- One row per spend entry, with its cost at the rate of its time. Its dollars are NULL where no rate applies.
select * exclude (entry_count, most_prompt_tokens, cacheable_usd) from with_costs('unsummed_entries')
