-- A task's JSON as a struct, whose fields have the API's names.
create macro parse_task(task) as from_json(task, $task_shape);

-- One row per line of the ledger of each of the `versions`, whose `task` is parsed. `pieces` has those of long ledgers.
create macro ledgers_of(versions, pieces) as table
with cut as (
    select
        task_key,
        run_number,
        fetch_number,
        parse_task('{"budgetConsumptionDetail":{"attributions":' || lines || '}}').budgetConsumptionDetail.attributions as piece,
        sum(json_array_length(lines)) over (partition by run_number, fetch_number order by place)::bigint as last_position
    from (
        select task_key, run_number, fetch_number, unnest(piece_digests) as digest, generate_subscripts(piece_digests, 1) as place
        from query_table(versions)
    )
    inner join (select distinct task_key, digest, lines from query_table(pieces)) using (task_key, digest)
)
select task_key, run_number, fetch_number, unnest(piece) as line, unnest(range(last_position - len(piece), last_position)) as position
from (
    select task_key, run_number, fetch_number, task.budgetConsumptionDetail.attributions as piece, len(piece) as last_position
    from query_table(versions)
    union all
    from cut
);

-- A duration of the API, such as 3600.500s, in seconds.
create macro seconds_in(duration) as rtrim(duration, 's')::double;

-- The id at the end of a resource name.
create macro last_segment(name) as nullif(parse_filename(name, false, 'forward_slash'), '');

-- A reference may spell the project otherwise, or name an agent, so only its last segment counts.
create macro resolve(task_key, reference) as parse_dirpath(task_key, 'forward_slash') || '/' || last_segment(reference);

-- Whether a task in this status can spend.
create macro is_running(status) as coalesce(status in ('WORKING', 'REQUIRES_ACTION', 'SUSPENDING'), false);

-- Whether a task in this status can spend without changing it. One that waits for input has to go back to work first.
create macro is_working(status) as coalesce(status in ('WORKING', 'SUSPENDING'), false);

-- Whether a task in this status has ended.
create macro is_terminal(status) as coalesce(status in ('COMPLETED', 'FAILED', 'CANCELLED'), false);

-- Whether a row of spend is backlog that may lie on either side of a moment, as its task's life crosses it.
-- DuckDB checks a macro's columns up to the first call on a parameter, so that call comes first.
create macro crosses(edge) as
    coalesce(epoch_us(edge) <= epoch_us(spent_at) and is_backlog and (backlog_since < edge) is not false, false);

-- The sum of a call's usage_details from one source, with one of these measures and, unless NULL, one of these kinds.
-- It is NULL for a call that was logged without details.
create macro details_sum(details, of_source, measures, kinds) as if(details is null, null, coalesce(list_sum(list_transform(
    list_filter(
        details,
        lambda detail: detail.source = of_source
            and list_contains(measures, detail.measure)
            and (kinds is null or list_contains(kinds, detail.kind))
    ),
    lambda detail: detail.amount
)), 0))::bigint;
