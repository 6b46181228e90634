-- Whether a project is spelled by its number. An id starts with a letter.
create macro is_number(project) as regexp_full_match(project, '\d+');

-- The id for a number among $project_numbers. Any other project stays as it is.
create macro project_by_id(project) as coalesce($project_ids[list_position($project_numbers, project)], project);

-- The same for the project in the name of a source, an agent or a task, or in text that holds such names.
create macro name_by_id(name) as replace(
    name,
    'projects/' || regexp_extract(name, 'projects/(\d+)/', 1) || '/',
    'projects/' || project_by_id(regexp_extract(name, 'projects/(\d+)/', 1)) || '/'
);

-- How log_erasures files a task's key.
create macro digest_of_key(task_key) as ('0x' || sha256(task_key)[:15])::bigint;
