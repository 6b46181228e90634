"""ListTasks, GetTask, ListTaskEvents and GetAgent."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TypeVar
from urllib.parse import quote

from tasklake.api.auth import not_accepted
from tasklake.api.event_messages import Event
from tasklake.api.events import EventPage, read_event_page
from tasklake.api.messages import Agent, Task, field_mask
from tasklake.api.names import Parent, are_id_and_number
from tasklake.api.replies import ApiError, Refused, TaskRefused, cure_for, is_about_project
from tasklake.api.tasks import AgentReading, AgentUnavailable, TaskPage, read_agent, read_single_task, read_task_page
from tasklake.api.transport import Transport
from tasklake.errors import TasklakeError, UsageError

T = TypeVar("T")
log = logging.getLogger(__name__)

TASKS_PER_PAGE = 100
EVENTS_PER_PAGE = 1000
RUNNING_STATUSES = ("WORKING", "REQUIRES_ACTION", "SUSPENDING")


class TokenRefused(TasklakeError):
    """The server no longer takes a page token."""


class FilterRefused(UsageError):
    """The server does not take the filter."""


class EventsUnavailable(TasklakeError):
    """Either the task is gone or has moved, or the server lacks ListTaskEvents."""


class Mask:
    """A field mask that is given up if the server's revision doesn't know one of its fields."""

    def __init__(self, fields: str) -> None:
        self.fields = fields
        self.is_accepted: bool | None = None
        self.refusal: str | None = None


class Client:
    def __init__(self, transport: Transport, with_text: bool = True) -> None:
        self.transport = transport
        # The project's number where a listing asked by its id, or the other way round, once a reply has shown it.
        self.alias: str | None = None
        self._with_text = with_text
        self._task_mask = Mask(field_mask(Task, with_text))
        self._event_mask = Mask(field_mask(Event))
        self._agent_mask = Mask(field_mask(Agent))
        self.masks = {"tasks": self._task_mask, "agents": self._agent_mask, "events": self._event_mask}

    def list_tasks(self, parent: Parent, order: str, filter: str, token: str | None) -> tuple[TaskPage, datetime]:
        params = {"pageSize": str(TASKS_PER_PAGE), "orderBy": order, "filter": filter, "pageToken": token}
        try:
            return self._get(f"{parent}/tasks", params, self._task_mask, "tasks", partial(self._read_tasks, parent))
        except ApiError as error:
            if error.status == 400 and token:
                raise TokenRefused(f"The server keeps refusing its own page tokens ({error}). Try later.") from None
            if error.status == 400 and filter:
                raise FilterRefused(
                    f"The server rejected the filter {filter!r} ({error}). Filters look like status=WORKING or "
                    "labels.team=search, joined by AND and OR; there is no time filter."
                ) from None
            raise _explain(error, "aiplatform.tasks.list", str(parent)) from None

    def get_task(self, task_key: str) -> tuple[TaskPage, datetime] | None:
        """The task as a page of one, or None if the API says that it does not exist."""
        try:
            return self._get(
                _path(task_key), {}, self._task_mask, "", lambda body: read_single_task(body, task_key, self._with_text)
            )
        except ApiError as error:
            if error.status == 404 and error.is_from_api:
                return None
            raise _explain(error, "aiplatform.tasks.get", task_key) from None

    def list_events(self, task_key: str, agent: str, token: str | None) -> tuple[EventPage, datetime]:
        location, _, task_id = task_key.rpartition("/tasks/")
        path = _path(f"{location}/agents/{agent}/tasks/{task_id}") + ":listEvents"
        params = {"pageSize": str(EVENTS_PER_PAGE), "pageToken": token}
        try:
            return self._get(path, params, self._event_mask, "events", lambda body: read_event_page(body, task_key))
        except ApiError as error:
            if error.status == 400 and token:
                raise TokenRefused(str(error)) from None
            # A server without the call may also read ":listEvents" as part of an invalid task id.
            if error.status in (400, 404, 405, 501):
                raise EventsUnavailable(str(error)) from None
            raise _explain(error, "aiplatform.tasks.get, or the one that the server names", task_key) from None

    def get_agent(self, agent_key: str) -> tuple[AgentReading, datetime]:
        try:
            return self._get(_path(agent_key), {}, self._agent_mask, "", lambda body: read_agent(body, agent_key))
        except ApiError as error:
            if error.status in (400, 403, 404, 405, 501):
                raise AgentUnavailable(str(error)) from None
            raise _explain(error, "aiplatform.agents.get", agent_key) from None

    def _read_tasks(self, parent: Parent, body: bytes) -> TaskPage:
        """Each key spells the project as the request does, whichever way the reply has it."""
        page = read_task_page(body, self._with_text)
        for version in page.versions:
            _, project, rest = version.task_key.split("/", 2)
            if project == self.alias or are_id_and_number(project, parent.project):
                self.alias, version.task_key = project, f"projects/{parent.project}/{rest}"
        return page

    def _get(
        self, path: str, given: dict[str, str | None], mask: Mask, list_field: str, parse: Callable[[bytes], T]
    ) -> tuple[T, datetime]:
        params = {name: value for name, value in given.items() if value} | {"prettyPrint": "false"}
        if mask.is_accepted is False:
            return self.transport.get(path, params, parse)
        fields = f"nextPageToken,{list_field}({mask.fields})" if list_field else mask.fields
        try:
            reply = self.transport.get(path, params | {"fields": fields}, parse)
            mask.is_accepted = True
        except ApiError as error:
            if error.status != 400 or mask.is_accepted:
                raise
            # The mask is to blame only if the same request works without it.
            reply = self.transport.get(path, params, parse)
            mask.is_accepted, mask.refusal = False, str(error)
            log.info("The server refused the field mask. Going on without it; the same fields are kept.")
        return reply


def _path(name: str) -> str:
    return quote(name, safe="/:")


def _explain(error: ApiError, permission: str, name: str) -> TasklakeError:
    if error.status == 401:
        return not_accepted(error)
    if error.status == 403:
        is_of_task = "/tasks/" in name and error.is_from_api and not is_about_project(error)
        kind = TaskRefused if is_of_task else Refused
        return kind(f"Permission denied on {name} ({error}). {cure_for(error, permission)}")
    text = f"The request for {name} failed ({error}). Check the project, location, agent and endpoint."
    return Refused(text) if error.status == 404 else TasklakeError(text)
