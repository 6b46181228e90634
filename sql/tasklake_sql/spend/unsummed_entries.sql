-- One row per spend entry, in the form of a sum of one.
--: materialize = false
select *, 1::bigint as entry_count, input_tokens as most_prompt_tokens from spend_entries
