"""What came of an export or an import, and how that is told."""

from collections.abc import Sequence

import msgspec

from tasklake.api.names import how_to_exclude
from tasklake.errors import TasklakeError
from tasklake.lake.runs import Run
from tasklake.text import counted

SET_ASIDE = 3


class Outcome(msgspec.Struct):
    runs: list[Run] = []
    exit_status: int = 0
    # A failure that belongs to no one run, such as a busy lake.
    error: str | None = None
    # The failures of which the lake has no record, and about which its rules therefore raise no alert.
    unrecorded: list[str] = []
    # A message for each reason for which projects have refused the search. That is no failure.
    refusals: list[str] = []
    # Why the terms of the settings could not be recorded, or "" if they could. None where that was not tried.
    terms_fault: str | None = None
    # Those of the steps around the export.
    other_errors: list[str] = []

    @property
    def good_runs(self) -> list[Run]:
        return [run for run in self.runs if not run.error]

    @property
    def errors(self) -> list[str]:
        several = len({run.scope for run in self.runs}) > 1
        errors = [_error_of(run, is_named=several) for run in self.runs if run.error]
        return [*errors, *filter(None, [self.error]), *self.other_errors]

    def add(self, errors: Sequence[TasklakeError]) -> None:
        self.other_errors += map(str, errors)
        self.exit_status = min({self.exit_status, *(error.exit_status for error in errors)} - {0}, default=0)

    def note_terms(self, fault: str | None) -> None:
        self.terms_fault = fault
        if fault:
            self.fail(TasklakeError(f"{fault} Until it is mended, the lake keeps the terms that it has, if any."))

    def fail(self, error: TasklakeError) -> None:
        self.error, self.exit_status = " ".join(filter(None, [self.error, str(error)])), error.exit_status


def _error_of(run: Run, is_named: bool) -> str:
    words = [f"{run.scope}:" if is_named else "", run.error, how_to_exclude([run.parent]) if run.is_refused else ""]
    return " ".join(filter(None, words))


def summarize(run: Run) -> str:
    """One line on a run that succeeded."""
    manner = ", ".join(filter(None, [run.mode, run.remark]))
    return f"{'Import' if run.mode == 'import' else f'{run.scope} ({manner})'}: {counts_of(run)}"


def counts_of(run: Run) -> str:
    facts = [f"{counted(run.task_count, 'task')} read", f"{run.version_count:,} new or changed"]
    facts += [f"{run.deletion_count:,} deleted"] if run.deletion_count else []
    facts += [counted(run.event_count, "new event")] if run.event_count else []
    facts += [counted(run.request_count, "request")] if run.request_count else []
    facts += [f"{counted(run.reject_count, 'record')} set aside in `rejects`"] if run.reject_count else []
    left = f" Events are still to be read for {counted(run.unread_count, 'task')}." if run.unread_count else ""
    return f"{', '.join(facts)}.{left}"
