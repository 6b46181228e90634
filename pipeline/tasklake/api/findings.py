"""What searches for sources have found."""

from datetime import datetime

import msgspec

from tasklake.api.names import ANY, Parent
from tasklake.text import counted


class Finding(msgspec.Struct):
    """What a project's list of locations, a location, or the list of projects answered. See `log_searches`."""

    project: str
    location: str
    outcome: str
    error: str | None = None
    reason: str | None = None
    failure_count: int = 0
    since_at: datetime | None = None

    @property
    def place(self) -> Parent:
        return Parent(self.project, self.location)


def merged(earlier: list[Finding], new: list[Finding], starts: list[Parent], now: datetime) -> list[Finding]:
    """What was not asked again still holds, and so does a refusal that a failure kept the search from reaching."""
    before = {(each.place, each.outcome): each for each in earlier}
    for each in new:
        if each.error:
            same = before.get((each.place, each.outcome))
            each.failure_count, each.since_at = (same.failure_count + 1, same.since_at) if same else (1, now)
    asked, reached = set(starts), {each.project for each in new if each.outcome == "listed"}
    failed = {each.place for each in new if each.outcome == "failed"}

    def still_holds(each: Finding) -> bool:
        line = {each.place, Parent(each.project, ANY), Parent(ANY, ANY)}
        return not line & asked or (each.outcome == "refused" and each.project not in reached and bool(line & failed))

    by_place = {each.place: each for each in [*filter(still_holds, earlier), *new]}
    return sorted(by_place.values(), key=lambda each: (each.project, each.location))


def findings_in_words(findings: list[Finding]) -> str:
    def project_count(*outcomes: str) -> int:
        return len({each.project for each in findings if each.outcome in outcomes} - {ANY})

    source_count = sum(each.outcome == "found" for each in findings)
    facts = [f"{counted(project_count('listed', 'disabled', 'refused', 'failed'), 'project')}"]
    facts += [f"{counted(source_count, 'location')} with tasks"]
    for outcome, words in (("disabled", "without the API"), ("refused", "refused")):
        facts += [f"{counted(project_count(outcome), 'project')} {words}"] if project_count(outcome) else []
    excluded_count = sum(each.outcome == "excluded" for each in findings)
    return ", ".join([*facts, *([f"{excluded_count:,} left out by `exclude`"] if excluded_count else [])])
