-- One row per tool step that this run adds to the log. A stream read again from its start repeats steps.
--: appends_to = "log_tool_steps"
--: only_if = "exists (from staged_tool_steps)"
--: [parameters]
--: first_step_at = { type = "timestamptz", meaning = "Lets a scan of the log skip earlier steps.", taken_from = "filing_range" }
with unseen as (
    select distinct * exclude (micros), make_timestamptz(micros) as occurred_at
    from staged_tool_steps
)

select unseen.*, filed_at, $run_number as run_number
from unseen
inner join task_filings using (task_key)
anti join (
    select task_key, occurred_at, call_digest
    from log_tool_steps
    where filed_at between $first_filed_at and $last_filed_at and occurred_at >= $first_step_at
        and task_key in (select task_key from staged_tool_steps)
) using (task_key, occurred_at, call_digest)
order by filed_at
