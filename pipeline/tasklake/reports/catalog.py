"""The reports, by name."""

import difflib
from dataclasses import dataclass

from tasklake.errors import UsageError


@dataclass(frozen=True)
class Report:
    name: str
    question: str
    # The view of the priced entries that it covers, if it shows cost.
    entries: str | None = None
    takes_by: bool = False
    has_calendar: bool = False

    @property
    def view(self) -> str:
        return self.name.replace("-", "_")


REPORTS = {
    report.name: report
    for report in (
        Report("spend-per-subtask", "Which subtask spent the budget?", entries="entries_of_trees"),
        Report("status-over-time", "How many tasks were in each status, period by period?", has_calendar=True),
        Report("cost", "What did it cost, by team, agent, model or task?", entries="chosen_entries", takes_by=True),
        Report("spend-over-time", "When was it spent?", entries="chosen_entries", takes_by=True, has_calendar=True),
        Report("time-in-status", "How long do tasks stay in each status?"),
        Report("waiting-tasks", "Which tasks have waited longest?"),
        Report("budgets", "Which budgets ran out, and which are close?"),
        Report("goals", "How often do goals succeed, and what does a success cost?", entries="entries_of_goals"),
        Report("verifier-failures", "Which verifiers fail most?"),
    )
}


def find_report(text: str) -> Report:
    name = text.strip().lower().replace("_", "-")
    if name not in REPORTS:
        hint = "".join(f"Did you mean {near}? " for near in difflib.get_close_matches(name, REPORTS, n=1))
        raise UsageError(f"There is no report called {text!r}. {hint}The reports are {', '.join(REPORTS)}.")
    return REPORTS[name]
