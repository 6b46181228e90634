-- One row per model, span of time and tier: US dollars per million tokens. Made from the price list, given as JSON.
select
    rate.model,
    timezone('UTC', rate.effective_from::timestamp) as effective_from,
    timezone('UTC', rate.effective_until::timestamp) as effective_until,
    rate.min_input_tokens,
    rate.max_input_tokens,
    rate.input::decimal(13, 8) as input,
    rate.cached_input::decimal(13, 8) as cached_input,
    rate.output::decimal(13, 8) as output,
    rate.source
from (
    select unnest(from_json($rates, '[{
        "model": "varchar", "effective_from": "date", "effective_until": "date", "min_input_tokens": "bigint",
        "max_input_tokens": "bigint", "input": "varchar", "cached_input": "varchar", "output": "varchar",
        "source": "varchar"
    }]')) as rate
)
