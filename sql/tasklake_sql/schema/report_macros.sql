-- What reports share. Each setting is a DuckDB variable, and one that is not set takes its default.

create macro report_zone() as coalesce(getvariable('tz')::varchar, 'UTC');

create macro output_share() as coalesce(getvariable('output_share'), 0.1)::decimal(5, 4);

create macro has_task_filter() as
    getvariable('root') is not null or getvariable('agent') is not null or getvariable('labels') is not null;

create macro has_dates() as getvariable('since') is not null or getvariable('until') is not null;

create macro is_narrowed() as has_task_filter() or has_dates();

create macro is_in_range(moment) as
    (getvariable('since') is null or moment >= getvariable('since')::timestamptz)
    and (getvariable('until') is null or moment < getvariable('until')::timestamptz);

-- No period of any zone in use begins inside a quarter of an hour. Summing by quarters first spares most calendar work.
create macro quarter_of(moment) as make_timestamptz(epoch_us(moment) - epoch_us(moment) % 900000000);

create macro period_of(moment) as
    date_trunc(coalesce(getvariable('grain')::varchar, 'day'), timezone(report_zone(), moment))::date;

create macro period_step() as interval 6 hours;

create macro basis_of(has_metered, has_estimated, has_unpriced) as case
    when has_metered::int + has_estimated::int + has_unpriced::int > 1 then 'mixed'
    when has_metered then 'metered'
    when has_estimated then 'estimated'
    when has_unpriced then 'unpriced'
end;

create macro basis_of_group(basis) as
    basis_of(bool_or(basis = 'metered'), bool_or(basis = 'estimated'), bool_or(basis = 'unpriced'));

-- One row per combination of the `by_` columns in a relation of priced entries.
create macro cost_by(entries) as table
select
    columns('^by_(.*)') as '\1',
    sum(tokens)::bigint as tokens,
    sum(cost_usd) as cost_usd,
    basis_of_group(basis) as cost_basis,
    sum(if(basis = 'unpriced', tokens, 0))::bigint as unpriced_tokens,
    sum(if(basis = 'metered', tokens, 0))::bigint as metered_tokens,
    sum(if(basis = 'estimated', tokens, 0))::bigint as estimated_tokens,
    sum(if(basis = 'metered', cost_usd, null)) as metered_usd,
    sum(if(basis = 'estimated', cost_usd, null)) as estimated_usd,
    sum(if(is_assumed, tokens, 0))::bigint as assumed_model_tokens,
    sum(if(is_backlog, tokens, 0))::bigint as backlog_tokens,
    sum(input_tokens)::bigint as input_tokens,
    sum(cached_tokens)::bigint as cached_tokens,
    sum(output_tokens)::bigint as output_tokens,
    sum(tool_use_tokens)::bigint as tool_use_tokens
from query_table(entries)
group by all;
