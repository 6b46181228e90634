-- One row per task whose events don't show its tool calls: its ledger counts some and they have none, or an older release
-- read them without.
select task_key from tree_members anti join tool_calls using (task_key) where own_tool_calls > 0
union
select task_key from model_calls where search_prompts is null
