-- One row per task, listed or only named: all of task_facts that holds no free text and follows from no term.
with prompts as (
    select task_key, sum(cached_tokens) / nullif(sum(input_tokens), 0) as cached_share, max(input_tokens) as peak
    from spend_entries
    where is_metered
    group by task_key
),

last_spend as (
    select task_key, arg_max({'agent_key': model_agent_key, 'spent_at': spent_at}, spent_at) as last
    from spend_entries
    where model is null
    group by task_key
),

tools as (
    select task_key, count(*) as call_count, count(is_error) as judged_count, count_if(is_error) as error_count
    from tool_calls
    group by task_key
),

calls as (
    select task_key, count(*) as count from model_calls group by task_key
),

-- Without a template above it, a task's run is its tree.
template_runs as (
    select id, arg_min(ancestor, distance) as id_of_run
    from task_ancestors
    where ancestor in (select id from tree_members where parent in (select id from numbered_tasks where is_template))
    group by id
),

runs as (
    select members.task_key, tops.task_key as run_key
    from template_runs
    inner join tree_members as members using (id)
    inner join tree_members as tops on tops.id = id_of_run
),

read_tasks as (
    select
        task_key,
        coalesce(calls.count, 0) as model_call_count,
        cached_share,
        peak as peak_prompt_tokens,
        if(is_unseen, null, coalesce(call_count, 0)) as tool_call_count,
        if(tool_call_count is not null and judged_count is distinct from 0, coalesce(error_count, 0), null) as tool_error_count,
        if(tool_error_count > 0, greatest(longest, 1), tool_error_count) as longest_error_streak
    from (select task_key from observations where has_events)
    inner join (select task_key, id from numbered_tasks) using (task_key)
    left join calls using (task_key)
    left join (select task_key, true as is_unseen from unseen_tool_users) using (task_key)
    left join prompts using (task_key)
    left join tools using (task_key)
    left join (select id, max(error_count) as longest from error_streaks group by id) using (id)
)

select
    task_spend.*,
    if(listed.is_template, null, coalesce(run_key, task_spend.root_key)) as run_key,
    listed.is_template,
    listed.agent,
    last_segment(listed.model) as model,
    last.agent_key as model_agent_key,
    last.spent_at as last_spent_at,
    listed.status,
    listed.created_at,
    coalesce(listed.created_at, parent.created_at) as dated_at,
    if(is_terminal(listed.status), listed.status_updated_at, null) as ended_at,
    task_times.* exclude (task_key),
    read_tasks.* exclude (task_key)
from task_spend
left join numbered_tasks as listed on listed.task_key = task_spend.task_key
left join numbered_tasks as parent on parent.task_key = if(is_listed, null, task_spend.parent_key)
left join runs on runs.task_key = task_spend.task_key
left join last_spend on last_spend.task_key = task_spend.task_key
left join task_times on task_times.task_key = task_spend.task_key
left join read_tasks on read_tasks.task_key = task_spend.task_key
