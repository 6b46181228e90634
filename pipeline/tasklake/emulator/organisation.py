"""The projects that the account can see and their locations: Resource Manager's search, and ListLocations."""

import re
from dataclasses import dataclass

from tasklake.emulator.api import Api, Query
from tasklake.emulator.queries import Refusal, read_token, write_token
from tasklake.emulator.wire import Json, message
from tasklake.emulator.world import World, number_of

SEARCH_PATH = "/v3/projects:search"
LOCATIONS_PATH = re.compile(r"/v1beta1/projects/(?P<project>[^/]+)/locations")


@dataclass
class Project:
    state: str = "ACTIVE"
    has_api: bool = True
    refuses_account: bool = False
    # The reason of the 403 that every call gets, such as BILLING_DISABLED.
    refusal: str | None = None


class Organisation:
    """Each world's project is in it, and every project lists the same locations. Those with no world are empty."""

    def __init__(self, apis: list[Api]) -> None:
        self._apis = apis
        self.projects = {api.world.project: Project() for api in apis}
        self.locations = list(dict.fromkeys(["global", "asia-east1", *(api.world.location for api in apis)]))
        # Locations that lack the Tasks API, each with the status that it answers.
        self.lacking: dict[str, int] = {}
        # Locations that a policy closes to every project.
        self.closed: set[str] = set()
        # The project that pays for the account's requests, if it is one that lacks the API.
        self.disabled_quota_project: str | None = None
        self.page_size = 100

    def search_projects(self, query: Query) -> Json:
        projects = self.projects.items()
        rows = [{"name": f"projects/{number_of(id)}", "projectId": id, "state": each.state} for id, each in projects]
        return self._page("projects", rows, query)

    def delete_project(self, path: str) -> Json:
        if not (project := self.projects.get(path.removeprefix("/v3/projects/"))):
            raise Refusal(403, "The project does not exist, or may not be deleted")
        project.state = "DELETE_REQUESTED"
        return {"done": True}

    def list_locations(self, project: str, query: Query) -> Json:
        number = number_of(self._admit(project))
        rows = [{"name": f"projects/{number}/locations/{each}", "locationId": each} for each in self.locations]
        return self._page("locations", rows, query)

    def api_of(self, path: re.Match[str]) -> Api:
        project, location = self._admit(path["project"]), path["location"]
        if location in self.lacking:
            raise Refusal(self.lacking[location], f"Tasks are not offered in {location}")
        if location in self.closed:
            text = f"Location {location} is not found or access is unauthorized"
            raise Refusal(403, text, "LOCATION_POLICY_VIOLATED", number_of(project))
        if api := next((api for api in self._apis if api.serves(path)), None):
            return api
        if location not in self.locations:
            raise Refusal(403, f"Permission denied on resource project {path['project']} in {location}")
        return Api(World(project=project, location=location))

    def _admit(self, name: str) -> str:
        """The id of the project with this id or number."""
        id = name if name in self.projects else next((id for id in self.projects if number_of(id) == name), None)
        if payer := self.disabled_quota_project:
            raise _api_is_off(payer)
        if id is None or self.projects[id].refuses_account:
            raise Refusal(403, f"Permission denied on resource project {name}", "IAM_PERMISSION_DENIED")
        project = self.projects[id]
        if reason := (project.refusal if project.state == "ACTIVE" else "CONSUMER_INVALID"):
            raise Refusal(403, f"Permission denied on resource project {name}", reason, number_of(id))
        if not project.has_api:
            raise _api_is_off(id)
        return id

    def _page(self, field: str, rows: list[dict[str, str]], query: Query) -> Json:
        start, is_first_look = read_token(query["pageToken"], field) if query.get("pageToken") else (0, True)
        if is_first_look and self._apis[0].world.behaviour.has_ragged_pages:
            return {"nextPageToken": write_token(field, (start, False))}
        end = start + min(int(query.get("pageSize") or 0) or self.page_size, self.page_size)
        return message(**{field: rows[start:end]}, nextPageToken=end < len(rows) and write_token(field, (end, True)))


def _api_is_off(project: str) -> Refusal:
    number = number_of(project)
    return Refusal(403, f"The Agent Platform API is not enabled in project {number}", "SERVICE_DISABLED", number)
