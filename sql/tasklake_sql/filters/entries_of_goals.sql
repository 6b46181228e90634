-- One row per priced sum, whatever its time, that works toward a chosen goal.
select *
from priced_sums
where ($team_label is null or is_labelled(labels)) and if(
    is_narrowed(),
    goal_task_key in (select task_key from chosen_goals where is_narrowed()),
    goal_task_key is not null
)
