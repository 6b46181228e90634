-- Small ideas that tables and reports share.

create macro last_segment(name) as nullif(parse_filename(name, false, 'forward_slash'), '');

-- A reference may spell the project otherwise, or name an agent, so only its last segment counts.
create macro resolve(task_key, reference) as parse_dirpath(task_key, 'forward_slash') || '/' || last_segment(reference);

create macro is_terminal(status) as coalesce(status in ('COMPLETED', 'FAILED', 'CANCELLED'), false);

create macro is_running(status) as coalesce(status in ('WORKING', 'REQUIRES_ACTION', 'SUSPENDING'), false);

create macro seconds_in(duration) as rtrim(duration, 's')::double;

create macro seconds_between(earlier, later) as (epoch_us(later) - epoch_us(earlier)) / 1e6;

-- Plain arithmetic: an interval would go through the session's calendar, which is slow.
create macro plus_seconds(moment, seconds) as make_timestamptz(epoch_us(moment) + seconds * 1000000);

-- A rough measure of how much spend a version's JSON shows, good only for telling which of two is later.
create macro reported_tokens(task) as coalesce(list_sum(
    json_extract(task, '$.budgetConsumptionDetail.attributions[*].spent.tokenCount')::hugeint[]
), 0) + coalesce(json_extract(task, '$.budgetConsumptionDetail.tokenConsumption.spent')::hugeint, 0);
