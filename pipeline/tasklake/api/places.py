"""The calls that find sources: Resource Manager's projects:search, ListLocations, and a look at ListTasks."""

import threading
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import TypeVar

import msgspec

from tasklake.api.messages import Message
from tasklake.api.names import default_endpoint
from tasklake.api.pace import RateLimit
from tasklake.api.replies import ApiError, BrokenReply
from tasklake.api.tasks import split_page
from tasklake.api.transport import Transport
from tasklake.errors import TasklakeError

RESOURCE_MANAGER = "https://cloudresourcemanager.googleapis.com"
MAX_PAGES = 1000
MAX_RESTARTS = 3


class Named(Message):
    name: str | None = None


class Project(Named):
    project_id: str | None = None
    state: str | None = None

    @property
    def number(self) -> str:
        return (self.name or "").removeprefix("projects/")

    @property
    def is_deleted(self) -> bool:
        """A project in a state that is new to us may still spend."""
        return (self.state or "").startswith("DELETE")


class Location(Named):
    location_id: str | None = None


T = TypeVar("T", bound=Named)


class Places:
    """Threads may share one. An error reply to a first page is raised as the `ApiError` that it is."""

    def __init__(self, connect: Callable[[str], Transport], endpoint: str | None, max_rpm: int) -> None:
        # The server's time at the first reply.
        self.began_at: datetime | None = None
        self._connect = connect
        self._endpoint = endpoint
        self._max_rpm = max_rpm
        self._transports: dict[str, Transport] = {}
        self._lock = threading.Lock()
        self._takes_mask = False

    def projects(self) -> Iterator[Project]:
        return self._records(RESOURCE_MANAGER, "projects:search", {"pageSize": "500"}, Project, "v3")

    def locations(self, project: str) -> Iterator[Location]:
        return self._records(default_endpoint("global"), f"projects/{project}/locations", {"pageSize": "100"}, Location)

    def any_task(self, project: str, location: str) -> Named | None:
        host, path = default_endpoint(location), f"projects/{project}/locations/{location}/tasks"
        masked = {"pageSize": "1", "fields": "nextPageToken,tasks(name)"}
        try:
            task = next(self._records(host, path, masked, Named), None)
        except ApiError as error:
            # A location without the API may answer 400 too, so a refused mask would hide every task.
            if error.status != 400 or self._takes_mask:
                raise
            return next(self._records(host, path, {"pageSize": "1"}, Named), None)
        self._takes_mask = True
        return task

    def close(self) -> None:
        with self._lock:
            for transport in self._transports.values():
                transport.close()

    def _transport(self, host: str) -> Transport:
        endpoint = self._endpoint or host
        with self._lock:
            if endpoint not in self._transports:
                self._transports[endpoint] = self._connect(endpoint)
            return self._transports[endpoint]

    def _records(
        self, host: str, path: str, params: dict[str, str], kind: type[T], version: str = "v1beta1"
    ) -> Iterator[T]:
        """A record may come twice, as the listing starts again if a token expires."""
        # The quota is for each project and location, and so for each listing here.
        transport, rate_limit = self._transport(host), RateLimit(self._max_rpm)
        field = path.rpartition("/")[2].removesuffix(":search")
        read = partial(_read_page, field=field, kind=kind)
        tokens: list[str] = []
        restart_count = 0
        for _ in range(MAX_PAGES):
            query = params | {"prettyPrint": "false"} | ({"pageToken": tokens[-1]} if tokens else {})
            try:
                (records, token), now = transport.get(path, query, read, version, rate_limit)
            except ApiError as error:
                if not tokens:
                    raise
                if error.status != 400 or restart_count == MAX_RESTARTS:
                    raise TasklakeError(f"The list of {field} broke off ({error}). Try again later.") from None
                tokens, restart_count = [], restart_count + 1
                continue
            self.began_at = self.began_at or now
            yield from records
            if token is None:
                return
            if token in tokens:
                break
            tokens.append(token)
        raise TasklakeError(f"The server's pages of {field} do not end. Try again later.")


def _read_page(body: bytes, field: str, kind: type[T]) -> tuple[list[T], str | None]:
    records, token = split_page(body, field)
    try:
        return [msgspec.convert(record, kind) for record in records], token
    except msgspec.ValidationError:
        raise BrokenReply(f"the reply is not a page of {field}") from None
