-- Whether a project is spelled by its number. An id starts with a letter.
create macro is_number(project) as regexp_full_match(project, '\d+');

-- The id for a number among $project_numbers. Any other project stays as it is.
create macro project_by_id(project) as coalesce($project_ids[list_position($project_numbers, project)], project);

-- The same for the project in the name of a source, an agent or a task.
create macro name_by_id(name) as if(
    starts_with(name, 'projects/'),
    'projects/' || project_by_id(split_part(name, '/', 2)) || substr(name, 10 + length(split_part(name, '/', 2))),
    name
);

-- The same for the names in the facts of an alert that waits in the log.
create macro facts_by_id(facts) as if(
    starts_with(facts ->> 'subject', 'projects/') or (facts ->> 'top_key') is not null,
    json_merge_patch(facts, json_object('subject', name_by_id(facts ->> 'subject'), 'top_key', name_by_id(facts ->> 'top_key'))),
    facts
);

-- How log_erasures files a task's key.
create macro digest_of_key(task_key) as ('0x' || sha256(task_key)[:15])::bigint;
