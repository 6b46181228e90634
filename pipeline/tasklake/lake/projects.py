"""What a lake knows of its projects' ids and numbers."""

from tasklake.api.names import ProjectIds
from tasklake.graph.runner import Row, Runner


def project_ids(runner: Runner) -> ProjectIds:
    return ProjectIds((row["project"], row["project_number"]) for row in runner.records("project_numbers"))


def bind_projects(runner: Runner, pairs: list[Row]) -> None:
    """Define the macro `name_by_id` for these rows of `project_numbers`."""
    runner.bind(project_ids=[row["project"] for row in pairs], project_numbers=[row["project_number"] for row in pairs])
    runner.define("name_by_id")
