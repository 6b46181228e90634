-- One row per event that this run adds to the log. A stream read again from its start repeats events.
--: appends_to = "log_events"
--: only_if = "exists (from staged_events)"
--: [parameters]
--: first_event_at = { type = "timestamptz", meaning = "Lets a scan of the log skip earlier events.", taken_from = "filing_range" }
with unseen as (
    select *, make_timestamptz(micros) as occurred_at
    from staged_events
    qualify row_number() over (partition by task_key, micros) = 1
),

logged as (
    select task_key, occurred_at, bool_or(input_tokens is null or usage_details is not null) as is_whole
    from log_events
    where filed_at between $first_filed_at and $last_filed_at and occurred_at >= $first_event_at
        and task_key in (select task_key from staged_cursors)
    group by task_key, occurred_at
)

select
    task_key,
    filed_at,
    $run_number as run_number,
    occurred_at,
    status,
    reason,
    usage.input_tokens,
    usage.cached_tokens,
    usage.output_tokens,
    usage.thought_tokens,
    tool_use_tokens,
    invocations,
    usage_details,
    logged.task_key is not null as is_reread
from unseen
inner join task_filings using (task_key)
left join logged using (task_key, occurred_at)
where is_whole is not true
order by filed_at
