"""Searching a wildcard's projects and locations for tasks. It changes no lake."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial

from tasklake.api.auth import Credentials, find_credentials, not_accepted
from tasklake.api.findings import Finding
from tasklake.api.names import ANY, PARENT, TASK_NAME, Exclusion, Parent, ProjectIds, are_id_and_number, parse_endpoint
from tasklake.api.pace import RateLimit, for_each
from tasklake.api.places import RESOURCE_MANAGER, Places
from tasklake.api.replies import (
    API_IS_OFF,
    LOCATION_IS_CLOSED,
    NO_QUOTA_PROJECT,
    OTHER_QUOTA_PROJECT,
    ApiError,
    cure_for,
    is_about_project,
)
from tasklake.api.transport import Transport
from tasklake.errors import TasklakeError
from tasklake.export.scope import Fetching

MAX_PROJECTS = 1000
# Apps Script makes one of these for each script, so an organisation may have thousands.
_APPS_SCRIPT = re.compile(r"sys-\d+")
# Each goes to another project or location, and so to another quota.
REQUESTS_AT_ONCE = 20
# A location that has failed for this many projects, and answered for none, is left for the next export.
FAILURES_TO_GIVE_UP = 8
LACKS_THE_API = (400, 404, 501)
NAME_THEM = "Name the projects instead, each as projects/PROJECT/locations/-."


class Search:
    """Goes down from the list of projects to each location. A failure spoils only the place where it happens."""

    def __init__(self, places: Places, ids: ProjectIds, exclusion: Exclusion) -> None:
        self.places = places
        self.findings: list[Finding] = []
        self._ids = ids
        self._exclusion = exclusion
        self._next: dict[Parent, None] = {}
        self._answering: set[str] = set()
        self._failures: Counter[str] = Counter()
        self._errors: dict[str, str] = {}
        self._looking_up = threading.Lock()
        self._has_listed_projects = False

    def run(self, starts: list[Parent]) -> None:
        self._next = dict.fromkeys(starts)
        while self._next:
            waiting, self._next = self._next, {}
            for_each(waiting, self._visit, self.places.close, REQUESTS_AT_ONCE)

    def _visit(self, place: Parent) -> None:
        if self._exclusion.covers(place):
            self.findings.append(Finding(place.project, place.location, "excluded"))
            return
        finding = Finding(place.project, place.location, "failed", self._errors.get(place.location))
        if place.location in self._answering or self._failures[place.location] < FAILURES_TO_GIVE_UP:
            finding = self._ask(place)
        if finding.error and finding.outcome == "failed":
            self._errors[place.location] = finding.error
            self._failures[place.location] += 1
        elif place.project != ANY:
            self._answering.add(place.location)
        if finding.outcome != "empty":
            self.findings.append(finding)

    def _ask(self, place: Parent) -> Finding:
        finding = partial(Finding, place.project, place.location)
        try:
            if not place.is_wildcard:
                return finding("found" if self._has_tasks(place) else "empty")
            if place.project == ANY:
                self._list_projects()
            else:
                self._list_locations(place.project)
        except ApiError as error:
            return finding(*self._meaning(error, place), error.reason if is_about_project(error) else None)
        except TasklakeError as error:
            return finding("failed", str(error))
        return finding("listed")

    def _list_projects(self) -> None:
        self._has_listed_projects, has_any, is_valid, wanted = True, False, True, set()
        for project in self.places.projects():
            has_any, id = True, project.project_id or ""
            is_valid &= _is_valid(id, "global")
            if _APPS_SCRIPT.fullmatch(id) or not _is_valid(id, "global"):
                continue
            self._ids.learn(id, project.number)
            if project.is_deleted:
                self.findings.append(Finding(id, ANY, "deleted"))
                continue
            self._next[place := Parent(id, ANY)] = None
            wanted.update([] if self._exclusion.covers(place) else [id])
            if len(wanted) > MAX_PROJECTS:
                self._next.clear()
                raise TasklakeError(
                    f"The account sees more than the limit of {MAX_PROJECTS:,} projects. Leave some out with a line "
                    f'such as exclude = ["projects/test-*"]. {NAME_THEM}'
                )
        if not has_any:
            raise TasklakeError(f"The account sees no project: it needs resourcemanager.projects.get. {NAME_THEM}")
        if not is_valid:
            raise TasklakeError(f"The server lists a project without a valid projectId. {NAME_THEM}")

    def _list_locations(self, project: str) -> None:
        ids = set()
        for location in self.places.locations(project):
            ids.add(id := location.location_id or (location.name or "").rpartition("/")[2])
            if _is_valid(project, id):
                self._next[Parent(project, id)] = None
        if not all(_is_valid(project, id) for id in ids):
            raise TasklakeError("The server lists a location without a valid locationId. Check the endpoint.")
        # The reference does not say whether the list holds `global`. Where it doesn't, a refusal there means nothing.
        if "global" in ids or self._exclusion.covers(place := Parent(project, "global")):
            return
        if (finding := self._ask(place)).outcome in ("found", "failed"):
            self.findings.append(finding)

    def _has_tasks(self, place: Parent) -> bool:
        task = self.places.any_task(place.project, place.location)
        if task and (name := TASK_NAME.fullmatch(task.name or "")):
            self._ids.learn(place.project, name[1].split("/")[1])
        return task is not None

    def _meaning(self, error: ApiError, place: Parent) -> tuple[str, str | None]:
        if error.status == 401:
            return "failed", str(not_accepted(error))
        if place.project == ANY:
            cure = cure_for(error, "resourcemanager.projects.get", "cloudresourcemanager.googleapis.com")
            cure = cure if error.status == 403 else "Check the endpoint."
            return "failed", f"The list of projects can't be read ({error}). {cure} {NAME_THEM}"
        if error.status == 403:
            return self._meaning_of_refusal(error, place)
        if error.status in LACKS_THE_API and not place.is_wildcard:
            return "empty", None
        return "failed", f"The request for {place} failed ({error}). Check the project and the endpoint."

    def _meaning_of_refusal(self, error: ApiError, place: Parent) -> tuple[str, str | None]:
        if error.reason == LOCATION_IS_CLOSED and not place.is_wildcard:
            return "empty", None
        cure = cure_for(error, "aiplatform.locations.list" if place.is_wildcard else "aiplatform.tasks.list")
        said = f"The server said {error}."
        if error.reason == NO_QUOTA_PROJECT:
            return "failed", f"{cure} {said}"
        if is_about_project(error) and not self._is_same(place.project, error.consumer or place.project):
            return (
                "failed",
                f"{cure} If that is the account's quota project, you can also {OTHER_QUOTA_PROJECT}. {said}",
            )
        return ("disabled", None) if error.reason == API_IS_OFF else ("refused", f"{cure} {said}")

    def _is_same(self, project: str, other: str) -> bool:
        """Google mostly gives a number. For a project that was named by its id, only the list of projects has it."""
        with self._looking_up:
            if are_id_and_number(*map(self._ids.id_of, (project, other))) and not self._has_listed_projects:
                self._has_listed_projects = True
                look_up_projects(self.places, self._ids)
        return self._ids.id_of(project) == self._ids.id_of(other)


def look_up_projects(places: Places, ids: ProjectIds) -> dict[str, bool]:
    """Whether each project that Google lists is deleted, as far as the account may read that list."""
    is_deleted = {}
    with suppress(TasklakeError):
        for project in places.projects():
            ids.learn(project.project_id or "", project.number)
            is_deleted[project.project_id or ""] = project.is_deleted
    return is_deleted


@contextmanager
def open_places(fetching: Fetching, is_demo: bool) -> Iterator[Places]:
    endpoint = parse_endpoint(fetching.endpoint) if fetching.endpoint else None
    credentials = cache(Credentials if is_demo else lambda: find_credentials(endpoint or RESOURCE_MANAGER))

    def connect(url: str) -> Transport:
        return Transport(url, credentials(), RateLimit(0), fetching.retries, fetching.timeout_seconds)

    with closing(Places(connect, endpoint, fetching.max_rpm)) as places:
        yield places


def _is_valid(project: str, location: str) -> bool:
    """The server's words become part of a path and of a host's name."""
    match = PARENT.fullmatch(f"projects/{project}/locations/{location}")
    return match is not None and not match["agent"]
