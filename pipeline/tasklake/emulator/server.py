"""The emulator's HTTP server, and the one of `tasklake emulate`, whose projects keep to the real clock."""

import gzip
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from tasklake.emulator.api import PATH, Api
from tasklake.emulator.organisation import LOCATIONS_PATH, SEARCH_PATH, Organisation, Project
from tasklake.emulator.queries import Refusal
from tasklake.emulator.scenario import Calendar, Scenario
from tasklake.emulator.world import World

STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
}
# An hour's work takes a minute, so that each export finds something new.
PACE = 60
# At that pace the runaway passes $50, the default limit of its alert, a few minutes after the start.
RUNAWAY_AGE = timedelta(hours=18)
DAYS_WITH_GROUNDING = timedelta(days=3)
YOUNG_PROJECT_AGE = timedelta(days=5)


@dataclass(frozen=True)
class Request:
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    method: str = "GET"


@dataclass(frozen=True)
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # Close the connection after this many bytes of the body; at 0, before any answer.
    cut_after: int | None = None


def error_reply(
    code: int, message: str, retry_seconds: float | None = None, reason: str | None = None, consumer: str | None = None
) -> Reply:
    error: dict[str, Any] = {"code": code, "message": message, "status": STATUS_NAMES.get(code, "INTERNAL")}
    if retry_seconds is not None:
        error["details"] = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{retry_seconds}s"}]
    if reason:
        about = {"metadata": {"consumer": f"projects/{consumer}"}} if consumer else {}
        error["details"] = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, **about}]
    return Reply(json.dumps({"error": error}).encode(), code)


class Emulator:
    """Serves its worlds on loopback, within a `with` block. The port 0 stands for any free one.

    `intercept` sees each request first. It may change a world, and may return a reply to send in place of the usual.
    """

    def __init__(self, *worlds: World, port: int = 0) -> None:
        self.apis = [Api(world) for world in worlds]
        self.organisation = Organisation(self.apis)
        self.requests: list[Request] = []
        self.intercept: Callable[[Request], Reply | None] = lambda request: None
        self.lock = threading.RLock()
        self._server = _Server(self, port)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request: Request) -> Reply:
        with self.lock:
            self.requests.append(request)
            reply = self.intercept(request) or self.answer(request)
            return replace(reply, headers={"date": self.date()} | reply.headers)

    def date(self) -> str:
        return format_datetime(max(api.world.now for api in self.apis), usegmt=True)

    def answer(self, request: Request) -> Reply:
        try:
            document = self._document(request)
        except Refusal as refusal:
            return error_reply(refusal.code, str(refusal), reason=refusal.reason, consumer=refusal.consumer)
        is_compact = request.query.get("prettyPrint") == "false"
        body = (json.dumps(document, separators=(",", ":")) if is_compact else json.dumps(document, indent=2)).encode()
        if all("gzip" in request.headers.get(name, "") for name in ("accept-encoding", "user-agent")):
            return Reply(gzip.compress(body, 3), headers={"content-encoding": "gzip"})
        return Reply(body)

    def _document(self, request: Request) -> dict[str, Any]:
        token = self.apis[0].world.behaviour.access_token
        if token and request.headers.get("authorization") != f"Bearer {token}":
            raise Refusal(401, "Request had invalid authentication credentials")
        if request.method == "DELETE":
            return self.organisation.delete_project(request.path)
        if request.path == SEARCH_PATH:
            return self.organisation.search_projects(request.query)
        if path := LOCATIONS_PATH.fullmatch(request.path):
            return self.organisation.list_locations(path["project"], request.query)
        if path := PATH.fullmatch(request.path):
            return self.organisation.api_of(path).answer(path, request.query)
        raise Refusal(404, "Method not found")


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, emulator: Emulator, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.emulator = emulator


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client may give up, or be killed.
            super().handle()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(unquote(url.path), dict(parse_qsl(url.query)), headers, self.command)
        reply = self.server.emulator.respond(request)
        self.close_connection = reply.cut_after is not None
        if reply.cut_after == 0:
            return
        self.send_response_only(reply.status)
        usual = {"content-type": "application/json; charset=UTF-8", "content-length": str(len(reply.body))}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body[: reply.cut_after])

    do_DELETE = do_GET


def live_emulator(project: str, port: int, clock: Callable[[], datetime]) -> Emulator:
    """Its history starts with last month. Each start has its own seed, so that no task id comes with two pasts."""
    now = clock()
    last_month = (now.date().replace(day=1) - timedelta(days=1)).replace(day=1)
    world = World(now=datetime.combine(last_month, time(), UTC), project=project)
    calendar = Calendar(
        now - RUNAWAY_AGE, grounding_from=now - DAYS_WITH_GROUNDING, moved_at=now - (now - world.now) / 2
    )
    scenario = Scenario(world, seed=round(now.timestamp() * 1000), calendar=calendar)
    scenario.run_until(now)
    scenario.speed_up(PACE)
    young = World(now=now - YOUNG_PROJECT_AGE, project=f"{project}-lab", location="europe-west4")
    never = now + timedelta(days=3650)
    quiet = Scenario(young, seed=round(now.timestamp() * 1000) + 1, calendar=calendar._replace(runaway_at=never))
    quiet.run_until(now)
    emulator = Emulator(world, young, port=port)
    emulator.organisation.projects |= {
        f"{project}-no-api": Project(has_api=False),
        f"{project}-locked": Project(refuses_account=True),
    }

    def catch_up(request: Request) -> None:
        emulator.requests.clear()  # Only tests read them, and this server may run for days.
        scenario.run_until(clock())
        quiet.run_until(clock())

    emulator.intercept = catch_up
    return emulator
