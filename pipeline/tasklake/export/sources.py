"""Which sources an export reads: those that are named, and those that its wildcards have ever found."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from tasklake.api.findings import Finding, findings_in_words, merged
from tasklake.api.names import ANY, MOST_NAMED, Exclusion, Parent, ProjectIds, how_to_exclude, parse_parent
from tasklake.export.scope import Fetching, Scope
from tasklake.export.search import Search, look_up_projects, open_places
from tasklake.graph.runner import Row, Runner
from tasklake.text import counted, some_of

log = logging.getLogger(__name__)

# A little under a day, or a daily export that starts a second early would not search.
SEARCH_EVERY = timedelta(hours=23, minutes=50)


class Searched(NamedTuple):
    """All that is known of one wildcard. The times are those of its last whole search."""

    findings: list[Finding]
    searched_at: datetime | None
    recorded_at: datetime

    def is_due(self, server_time: datetime | None) -> bool:
        """By either clock, since the server's is known only once a source has answered."""
        ages = [datetime.now(UTC) - self.recorded_at]
        ages += [server_time - self.searched_at] if server_time and self.searched_at else []
        return max(map(abs, ages)) >= SEARCH_EVERY


class Sources:
    def __init__(self, scopes: list[Scope], fetching: Fetching) -> None:
        self.ids = ProjectIds()
        self._fetching = fetching
        self._exclusion = Exclusion(fetching.exclude, self.ids)
        self._given = [scope.parent for scope in scopes]
        self._ever_had: list[Parent] = []
        # Each scope of the lake, with why it is retired, if it is.
        self._in_lake: dict[Scope, str | None] = {}
        # By project, as far as this export has seen Google's list.
        self._is_deleted: dict[str, bool] = {}
        self._latest: dict[Parent, Searched] = {}
        self._unlogged: set[Parent] = set()
        # The wildcards that this export has searched, each with whether it went through all of it.
        self._searched: dict[Parent, bool] = {}

    @property
    def findings(self) -> list[Finding]:
        """Each place once, though wildcards may overlap."""
        searches = filter(None, map(self._latest.get, self._wildcards))
        return list({each.place: each for searched in searches for each in searched.findings}.values())

    def recall(self, runner: Runner) -> None:
        """Start from what the lake's log knows."""
        for row in runner.records("logged_projects"):
            self.ids.learn(row["project"], row["project_number"])
        for row in runner.records("known_scopes"):
            self._in_lake[Scope(parse_parent(row["parent"]), row["filter"] or "")] = row["retired_as"]
        if self._wildcards:
            self._ever_had = [parse_parent(row["parent"]) for row in runner.records("known_sources")]
        for row in runner.records("latest_searches"):
            searched = Searched([], row["searched_at"], row["recorded_at"])
            searched = self._latest.setdefault(parse_parent(row["wildcard"]), searched)
            searched.findings.append(msgspec.convert(row, Finding))
        self._settle()

    def learn(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Ids and numbers that the listings have shown."""
        for pair in pairs:
            self.ids.learn(*pair)
        self._settle()

    def by_id(self, scope: Scope) -> Scope:
        return replace(scope, parent=self.ids.by_id(scope.parent))

    def search(self, is_demo: bool, server_time: datetime | None = None) -> bool:
        """Search each wildcard that is due, and in the others try again what failed. Neither happens twice.

        Returns whether this export has searched.
        """
        for wildcard in self._wildcards:
            last = self._latest.get(wildcard)
            is_whole = self._fetching.full or not last or last.is_due(server_time) or self._is_shut_out()
            again = [each.place for each in last.findings if self._is_open_question(each)] if last else []
            if (is_whole or wildcard in again) and not self._searched.get(wildcard):
                self._search(wildcard, [wildcard], is_demo)
            elif again and wildcard not in self._searched:
                self._search(wildcard, again, is_demo)
        return bool(self._searched)

    def look_for_deletions(self, places: list[Parent], is_demo: bool) -> None:
        """Among places that refuse the account, as a deleted project does. Only Google's list tells them apart."""
        if {self.ids.id_of(place.project) for place in places} <= self._is_deleted.keys():
            return
        with open_places(self._fetching, is_demo) as opened:
            listed = look_up_projects(opened, self.ids)
        # Google stops listing a deleted project after about 30 days.
        earlier = {scope.parent.project for scope, cause in self._in_lake.items() if cause == "deleted"}
        self._is_deleted = (
            {each.project: True for each in places if each.project in earlier} | self._is_deleted | listed
        )
        self._settle()

    def retirement_of(self, scope: Scope) -> str | None:
        """Why nothing more is expected of it, if so."""
        if self._exclusion.covers(scope.parent):
            return "excluded"
        return "deleted" if self._is_deleted.get(self.ids.id_of(scope.parent.project)) else None

    def to_retire(self, refused: Iterable[Scope]) -> dict[Scope, str]:
        scopes = [*self._in_lake, *map(self.by_id, refused)]
        return {each: cause for each in scopes if not self._in_lake.get(each) and (cause := self.retirement_of(each))}

    def scopes(self) -> list[Scope]:
        """A retired source is tried again if it is named, or if a search finds tasks there."""
        retired = {scope.parent for scope, cause in self._in_lake.items() if cause}
        retired -= {scope.parent for scope, cause in self._in_lake.items() if not cause}
        kept = [each for each in map(self.ids.by_id, self._ever_had) if each not in retired]
        found = [each.place for each in self.findings if each.outcome == "found"]
        named = [self.ids.by_id(each) for each in self._given if not each.is_wildcard]
        return [
            scope
            for parent in dict.fromkeys([*named, *filter(self._is_covered, [*kept, *found])])
            if not self.retirement_of(scope := Scope(parent, self._fetching.filter.strip()))
        ]

    def take_log_rows(self) -> list[Row]:
        """For `log_searches`: all that is known of each wildcard that has changed since the last call."""
        rows: list[Row] = [
            msgspec.structs.asdict(each) | {"wildcard": str(wildcard), "searched_at": at, "recorded_at": recorded_at}
            for wildcard, (findings, at, recorded_at) in self._latest.items()
            if wildcard in self._unlogged
            for each in findings
        ]
        self._unlogged.clear()
        return [row | {"alias": self.ids.number_of(row["project"])} for row in rows]

    def error(self) -> str | None:
        """Why the export fails, if it does. A refusal is no failure unless it leaves nothing to export."""
        outcomes = ("failed", "refused") if self._is_shut_out() else ("failed",)
        if not (faults := [each for each in self.findings if each.outcome in outcomes]):
            return None
        places = [str(each.place) for each in faults]
        # Where nothing answers, the fault lies with the account or the server.
        remedy = how_to_exclude(places) if self.scopes() or faults[0].outcome == "refused" else ""
        return f"The search for sources failed at {some_of(places, MOST_NAMED)}. {faults[0].error} {remedy}".strip()

    def refusals(self) -> list[str]:
        """One message for each reason, as each has its own cure."""
        by_reason: dict[str | None, list[Finding]] = {}
        for each in () if self._is_shut_out() else self.findings:
            if each.outcome == "refused":
                by_reason.setdefault(each.reason, []).append(each)
        return [_refusal(refused) for refused in by_reason.values()]

    @property
    def _wildcards(self) -> list[Parent]:
        return list(dict.fromkeys(self.ids.by_id(each) for each in self._given if each.is_wildcard))

    def _search(self, wildcard: Parent, starts: list[Parent], is_demo: bool) -> None:
        last = self._latest.get(wildcard) or Searched([], None, datetime.now(UTC))
        log.info("Searching %s for tasks.", some_of(map(str, starts), MOST_NAMED))
        with open_places(self._fetching, is_demo) as places:
            search = Search(places, self.ids, self._exclusion)
            search.run(starts)
        if Parent(ANY, ANY) in starts:
            self._is_deleted |= {
                each.project: each.outcome == "deleted" for each in search.findings if each.location == ANY
            }
        findings = merged(last.findings, search.findings, starts, places.began_at or datetime.now(UTC))
        is_whole = starts == [wildcard]
        searched = Searched(findings, places.began_at, datetime.now(UTC))
        self._latest[wildcard] = searched if is_whole else last._replace(findings=findings)
        self._searched[self.ids.by_id(wildcard)] = is_whole
        self._unlogged.add(wildcard)
        self._settle()
        self.look_for_deletions([each.place for each in search.findings if each.outcome == "refused"], is_demo)
        log.info("%s: %s.", wildcard, findings_in_words(self._latest[self.ids.by_id(wildcard)].findings))

    def _settle(self) -> None:
        """Bring what was known earlier in line with the ids, the deletions and `exclude`."""
        self._in_lake = {self.by_id(scope): cause for scope, cause in self._in_lake.items()}
        for wildcard, searched in list(self._latest.items()):
            findings = list({each.place: each for each in map(self._settled, searched.findings)}.values())
            if findings != searched.findings or wildcard != self.ids.by_id(wildcard):
                del self._latest[wildcard]
                self._latest[self.ids.by_id(wildcard)] = searched._replace(findings=findings)
                self._unlogged.add(self.ids.by_id(wildcard))

    def _settled(self, finding: Finding) -> Finding:
        project = self.ids.id_of(finding.project)
        if self._is_deleted.get(project):
            return Finding(project, ANY, "deleted")
        if finding.outcome != "deleted" and self._exclusion.covers(finding.place):
            return Finding(project, finding.location, "excluded")
        return msgspec.structs.replace(finding, project=project)

    def _is_open_question(self, finding: Finding) -> bool:
        is_back = finding.outcome == "excluded" and not self._exclusion.covers(finding.place)
        return is_back or finding.outcome == "failed"

    def _is_covered(self, parent: Parent) -> bool:
        return not parent.agent and any(each.covers(parent) for each in self._wildcards)

    def _is_shut_out(self) -> bool:
        return any(each.outcome == "refused" for each in self.findings) and not self.scopes()


def _refusal(refused: list[Finding]) -> str:
    projects = sorted({each.project for each in refused})
    return (
        f"{counted(len(projects), 'project')} refused the account, and any spend there is unknown: "
        f"{some_of(projects, MOST_NAMED)}. {refused[0].error} Then export with --full. "
        f"{how_to_exclude(str(each.place) for each in refused)}"
    )
