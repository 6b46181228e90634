-- One row per model invocation, and one per change in the budget tokens that no model call covers.
with entries as (
    select
        id,
        spent_at,
        run_number as entry_number,
        false as is_metered,
        is_backlog,
        backlog_since,
        tokens,
        -- An estimate has the model that its export saw. A correction takes back what the export before had seen.
        run_number - (tokens < 0)::int as model_run_number
    from estimated_entries
    where tokens <> 0

    union all by name

    select *, true as is_metered, false as is_backlog
    from metered_entries
)

select
    task_key,
    root_key,
    goal_task_key,
    project,
    agent,
    model,
    status,
    location,
    model_agent_key,
    is_deferred,
    coalesce(if(
        is_metered,
        spent_at <= latest_start_at or spent_at > earliest_end_at,
        latest_start_at is not null and entry_number = first_run_number
    ), false) as is_model_uncertain,
    -- One model can't read what another has cached.
    if(latest_start_at is not null and previous_prompt_at <= started_at, 0, cacheable_tokens) as cacheable_tokens,
    entries.* exclude (id, model_run_number, previous_prompt_at, cacheable_tokens)
from entries
inner join spend_owners using (id)
-- A period has no bound on the side where the task never moved.
where if(
    is_metered,
    spent_at > started_at and spent_at <= ended_at,
    model_run_number >= first_run_number and model_run_number < next_run_number
) is not false
