-- One row per task of the next slice, in the order of reading. Those that have changed come first, and take turns. Then
-- come those with the most tokens, and last those that are only to be looked at.
--: [parameters]
--: task_limit = { type = "bigint", meaning = "The most tasks that the slice takes." }
--: is_ranked = { type = "boolean", meaning = "False where all will be read at once, so that tokens need no look.", default = true }
select task_key, agent, has_ended, page_token, tier = 0 as is_urgent
from wanted_events
left join (select task_key, own_tokens from task_spend where $is_ranked) using (task_key)
where is_ready
-- Unknown spend may be some, and so comes before none.
order by tier, if(tier = 0, read_in_run, null) nulls first, own_tokens = 0 is true, own_tokens desc nulls last, task_key
limit $task_limit
