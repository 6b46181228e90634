"""ListTasks, GetTask, ListTaskEvents and GetAgent, answered from a world."""

import random
import re
import time
from bisect import bisect_right
from collections.abc import Callable
from datetime import timedelta

from tasklake.emulator.queries import Refusal, apply_mask, parse_filter, parse_mask, read_token, write_token
from tasklake.emulator.wire import EPOCH, SECRET, Json, agent_json, task_json
from tasklake.emulator.wire_events import events_json
from tasklake.emulator.world import TERMINAL, TICK, Task, World

PATH = re.compile(
    r"/v1beta1/projects/(?P<project>[^/]+)/locations/(?P<location>[^/]+)(?:/agents/(?P<agent>[^/]+))?"
    r"(?P<tasks>/tasks(?:/(?P<task>[^/:]+)(?P<events>:listEvents)?)?)?"
)
ORDER = re.compile(r"(create|update)_time( desc)?")
NEWEST_FIELDS = re.compile(r"browserUse|allowBrowserUse|taskCompleted")
Query = dict[str, str]
Listing = list[tuple[tuple[int, str], Task]]


class Api:
    def __init__(self, world: World) -> None:
        self.world = world
        self.clock: Callable[[], float] = time.monotonic
        self._answered_at: list[float] = []
        self._token_generation = 0
        self._listings: dict[tuple[str | None, str, str], Listing] = {}
        self._listed_at = -1
        self._random = random.Random(0)

    def expire_tokens(self) -> None:
        self._token_generation += 1

    def serves(self, path: re.Match[str]) -> bool:
        world = self.world
        return path["project"] in (world.project, world.project_number) and path["location"] == world.location

    def answer(self, path: re.Match[str], query: Query) -> Json:
        self._count_request()
        behaviour, fields = self.world.behaviour, query.get("fields", "")
        if behaviour.is_old_revision and (unknown := NEWEST_FIELDS.search(fields)):
            raise Refusal(400, f"Invalid field selection {unknown[0]}")
        if path["events"]:
            reply = self._list_events(path["agent"], path["task"], query)
        elif path["task"]:
            task = self._find(path["agent"], path["task"])
            reply = task_json(self.world, task) | {"assignedAgentIdentity": f"{SECRET}-identity"}
        elif path["tasks"]:
            reply = self._list_tasks(path["agent"], query)
        else:
            reply = self._get_agent(path["agent"])
        masked: Json = reply if behaviour.ignores_mask else apply_mask(reply, parse_mask(fields))
        return masked

    def _count_request(self) -> None:
        if (quota := self.world.behaviour.requests_per_minute) is None:
            return
        now = self.clock()
        self._answered_at = [moment for moment in self._answered_at if now - moment < 60]
        if len(self._answered_at) >= quota:
            raise Refusal(429, "Quota exceeded for resource requests per minute", "RATE_LIMIT_EXCEEDED")
        self._answered_at.append(now)

    def _find(self, agent: str | None, task_id: str) -> Task:
        task = self.world.tasks.get(task_id)
        if task is None or task.deleted_at or agent not in (None, task.agent):
            raise Refusal(404, f"Task {task_id} was not found")
        if not task.is_readable:
            raise Refusal(403, "The caller does not have permission")
        return task

    def _get_agent(self, id: str) -> Json:
        agent = self.world.agents.get(id)
        if agent is None:
            raise Refusal(404, f"Agent {id} was not found")
        if not agent.is_readable:
            raise Refusal(403, "Permission 'aiplatform.agents.get' denied")
        return agent_json(self.world, id, agent)

    def _list_tasks(self, agent: str | None, query: Query) -> Json:
        request = (agent, query.get("orderBy") or "create_time desc", query.get("filter", ""))
        listing, stamp = self._listing(request), f"{request} {self._token_generation}"
        start = 0
        if token := query.get("pageToken"):
            position = read_token(token, stamp)
            is_offset = isinstance(position, int)
            start = position if is_offset else bisect_right(listing, tuple(position), key=lambda row: row[0])
        end = start + self._page_size(query, 100)
        reply: Json = {}
        if rows := listing[start:end]:
            reply["tasks"] = [task_json(self.world, task) for _, task in rows]
        if end < len(listing):
            by_offset = self.world.behaviour.has_offset_tokens or not end
            salt = 0 if rows else self._random.getrandbits(60)  # An empty page has a token of its own.
            reply["nextPageToken"] = write_token(stamp, end if by_offset else listing[end - 1][0], salt)
        return reply

    def _listing(self, request: tuple[str | None, str, str]) -> Listing:
        if self._listed_at != self.world.change_count:
            self._listings, self._listed_at = {}, self.world.change_count
        if request not in self._listings:
            self._listings[request] = self._select(*request)
        return self._listings[request]

    def _select(self, agent: str | None, order_by: str, filter: str) -> Listing:
        """Ties go by id in the same direction under either order, as nothing promises that they reverse."""
        order, matches = ORDER.fullmatch(order_by), parse_filter(filter)
        if not order:
            raise Refusal(400, f"Invalid orderBy: {order_by}")
        sign, field = -1 if order[2] else 1, f"{order[1]}d_at"
        tasks = (task for task in self.world.tasks.values() if task.is_listed and not task.deleted_at)
        chosen = (task for task in tasks if agent in (None, task.agent) and matches(task))
        rows = [((sign * ((getattr(task, field) - EPOCH) // TICK), task.id), task) for task in chosen]
        return sorted(rows, key=lambda row: row[0])

    def _page_size(self, query: Query, most: int) -> int:
        if not query.get("pageSize", "0").isdecimal():
            raise Refusal(400, "Invalid pageSize")
        size = min(int(query.get("pageSize", "0")) or most, most)
        return self._random.choice([0, 3, 7, 7, size]) if self.world.behaviour.has_ragged_pages else size

    def _list_events(self, agent: str | None, task_id: str, query: Query) -> Json:
        behaviour = self.world.behaviour
        if behaviour.is_old_revision or agent is None:
            raise Refusal(404, "Method not found")
        task, stamp = self._find(agent, task_id), f"{task_id} {self._token_generation}"
        stored_until = self.world.now - timedelta(seconds=behaviour.event_lag_seconds)
        events = events_json(self.world, task, stored_until)
        start = read_token(query["pageToken"], stamp) if query.get("pageToken") else 0
        page = events[start : start + (self._page_size(query, 1000) or 1)]
        reply: Json = {"events": [each | {"seqNum": str(n)} for n, each in enumerate(page, 1)]} if page else {}
        is_finished = task.status in TERMINAL and task.history[-1].at <= stored_until
        if not is_finished or start + len(page) < len(events):
            reply["nextPageToken"] = write_token(stamp, start + len(page))
        return reply
