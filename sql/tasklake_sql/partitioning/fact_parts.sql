-- One row per row of member_parts. In task_facts, the tasks whose time still runs share a part, as each export changes
-- their rows. So no old file is written again for them.
--: materialize = false
--: [parameters]
--: running_part = { type = "bigint", meaning = "That part." }
select task_key, if(task_key in (select task_key from running_stays), $running_part, part) as part
from member_parts
