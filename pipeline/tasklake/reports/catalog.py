"""The reports that the graph declares, by name."""

import difflib
import logging
from dataclasses import dataclass
from functools import cached_property

from tasklake.errors import UsageError
from tasklake.graph.declarations import Declaration, Parameter
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.own import OwnFile, OwnGraph, filtered_tables, name_of
from tasklake.graph.sql_text import identifier
from tasklake.text import printable

log = logging.getLogger(__name__)
# Most questions need only these.
FIRST_RELATIONS = {
    "task_costs": "Each task's spend by day, with its labels, model and cost.",
    "task_facts": "Each task's whole life, with its job, labels, times and cost.",
    "closed_charges": "What each payer was charged for a closed month.",
    "tasks": "Each task as the API gave it, with its limits and settings.",
    "status_history": "Each stretch of time that a task spent in one status.",
    "model_calls": "Each call of a model, with its tokens. It needs events.",
    "tool_calls": "Each call of a tool, with its outcome. It needs events.",
    "goals": "Each goal of a task, with its outcome.",
}


@dataclass(frozen=True)
class Report:
    model: Model

    @property
    def declared(self) -> Declaration:
        return self.model.declared

    @property
    def view(self) -> str:
        """Its name in the schema `reports`."""
        return self.model.view

    @property
    def name(self) -> str:
        return self.view.replace("_", "-")

    @property
    def question(self) -> str:
        return self.declared.question

    @property
    def flags(self) -> dict[str, Parameter]:
        """The options that it has beyond those of every report."""
        return {name: each for name, each in self.declared.parameters.items() if each.flag is not None}

    @property
    def is_view(self) -> bool:
        return not any(each.is_required for each in self.declared.parameters.values())

    @property
    def takes_by(self) -> bool:
        return any("by" in self.model.graph[name].parameters for name in self.reach)

    @property
    def has_calendar(self) -> bool:
        return "periods_between" in self.reach

    @cached_property
    def reach(self) -> set[str]:
        """Its own file's name, and those of all that it reads, as far back as the tables."""
        return {self.model.name, *(model.name for model in self.model.graph.inputs_of(self.model.name))}


REPORTS = {report.name: report for report in map(Report, GRAPH.of_kind("report").values())}


def public_tables() -> list[str]:
    """The tables, and the views that users may build on. Other relations are steps, and may change."""
    return [*GRAPH.public("table"), *GRAPH.public("view")]


def report_views() -> list[str]:
    """What a query calls each report that needs no flag."""
    views = (report.view for report in REPORTS.values() if report.is_view and not report.declared.filters_table)
    return [f"reports.{view}" if view in GRAPH.of_kind("table") else view for view in views]


def names_of(model: Model) -> list[str]:
    """What users' SQL calls it. A report that has a table's name is only in the schema `reports`."""
    if model.kind != "report":
        return [] if model.kind == "table" and model.name in filtered_tables() else [model.name]
    tables = GRAPH.of_kind("table").keys() - filtered_tables()
    names = model.spellings if isinstance(model, OwnFile) else {model.view} - tables
    return [f"reports.{identifier(model.view)}", *(f"main.{identifier(name)}" for name in sorted(names))]


def all_reports(graph: OwnGraph) -> dict[str, Report]:
    """The built-in reports, and then the user's own."""
    return REPORTS | {report.name: report for report in map(Report, graph.own.values())}


def reports_by_topic() -> dict[str, dict[str, Report]]:
    topics: dict[str, dict[str, Report]] = {}
    for name, report in REPORTS.items():
        topics.setdefault(report.declared.topic, {})[name] = report
    return topics


def list_of_reports(graph: OwnGraph) -> str:
    """Each report's name and question, under the heading of its topic."""
    own = {name: report for name, report in all_reports(graph).items() if report.model.graph is graph}
    sections = [
        [f"{topic}:", *(printable(f"  {name:<18} {report.question}") for name, report in reports.items())]
        for topic, reports in (reports_by_topic() | {"Your own": own}).items()
        if reports
    ]
    return "\n\n".join([*map("\n".join, sections), "Run one with `tasklake report NAME`."])


def find_report(text: str, sql_dir: str | None = None) -> Report:
    graph = OwnGraph(sql_dir)
    name, reports = name_of(text).replace("_", "-"), all_reports(graph)
    left_out = graph.left_out.get(name_of(text))
    if name in reports:
        if left_out:
            log.warning(left_out)
        return reports[name]
    hints = [f"Did you mean {near}?" for near in difflib.get_close_matches(name, reports, n=1)]
    hints += filter(None, [left_out, graph.left_out.get("")])
    raise UsageError(
        " ".join([f"There is no report called {text!r}.", *hints, f"The reports are {', '.join(reports)}."])
    )
