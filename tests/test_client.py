"""Requests, credentials, retries and limits, over real HTTP."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.project import every_byte
from tasklake.api.names import default_endpoint
from tasklake.api.pace import RateLimit
from tasklake.emulator.server import Reply, error_reply
from tasklake.emulator.wire import SECRET
from tasklake.export.fetch import new_run, open_client
from tasklake.export.steps import scopes_of


def in_turn(project, *replies):
    waiting = list(replies)
    project.emulator.intercept = lambda request: waiting.pop(0) if waiting else None


def first_page(project, **given):
    """Through an export's own client, with no lake to build."""
    (scope,) = scopes_of(fetching := project.settings(**given).fetching)
    with open_client(scope, fetching, RateLimit(0), False, new_run(scope)) as client:
        return client.list_tasks(scope.parent, "create_time", scope.filter, None)[0].versions


def test_each_kind_of_location_has_its_host():
    assert [default_endpoint(location) for location in ("global", "eu", "us-central1")] == [
        "https://aiplatform.googleapis.com",
        "https://aiplatform.eu.rep.googleapis.com",
        "https://us-central1-aiplatform.googleapis.com",
    ]


def test_request_asks_for_a_small_reply_and_sends_no_credentials_to_loopback(project):
    first_page(project, filter='labels.team="a&b"')
    request = project.emulator.requests[0]
    assert request.query.items() >= {"pageSize": "100", "prettyPrint": "false", "filter": 'labels.team="a&b"'}.items()
    assert request.query["fields"].startswith("nextPageToken,tasks(name,")
    assert "gzip" in request.headers["user-agent"]
    assert "authorization" not in request.headers


@pytest.mark.parametrize("behaviour", [{"ignores_mask": True, "has_ragged_pages": True}, {"is_old_revision": True}])
def test_no_secret_or_token_reaches_a_file_or_a_log(new_project, cli, monkeypatch, behaviour):
    project = new_project(access_token=f"{SECRET}-token", **behaviour)
    monkeypatch.setenv("TASKLAKE_ACCESS_TOKEN", f"{SECRET}-token")
    project.create_many(30, cron="* * * * *")
    project.world.create(overrides={"runCount": SECRET})
    in_turn(project, error_reply(503, f"Bad header: {SECRET}-token"))
    result = cli(*project.export_command, "--events")
    assert (result.status, len(project.sql("from tasks"))) == (3, 30)
    assert SECRET.encode() not in every_byte(project.lake) + (result.out + result.err).encode()


def test_staged_pages_of_a_failed_export_hold_no_secret(new_project):
    project = new_project(ignores_mask=True)
    project.create_many(400, title="Findable")
    in_turn(project, None, None, error_reply(403, "No"))
    assert project.try_export().exit_status == 1
    assert b"Findable" in every_byte(project.lake)
    assert SECRET.encode() not in every_byte(project.lake)


@pytest.mark.parametrize(
    "fault",
    [
        *(error_reply(code, "Later") for code in (408, 429, 500, 502, 503, 504)),
        Reply(b"<html>Bad gateway</html>", 502),
        Reply(b"<html>Sign in</html>"),
        Reply(b'{"tasks": [{"na'),
        Reply(b'{"tasks": []}', cut_after=4),
        Reply(cut_after=0),
        Reply(gzip.compress(b'{"tasks": []}' * 9)[:20], headers={"content-encoding": "gzip"}),
    ],
)
def test_passing_fault_is_tried_again(project, fault, clock):
    project.create_many(2)
    in_turn(project, fault, fault)
    assert len(first_page(project)) == 2


def test_reply_that_does_not_come_is_tried_again(project):
    project.create_many(1)
    respond, retried = project.emulator.respond, threading.Event()
    turns = iter([lambda: retried.wait(30), retried.set])
    project.emulator.respond = lambda request: (next(turns, int)(), respond(request))[1]
    assert len(first_page(project, timeout_seconds=0.2)) == 1
    assert retried.is_set()


def test_waits_grow_and_are_never_shorter_than_the_server_asks(project, clock):
    plain = error_reply(503, "Later")
    in_turn(project, plain, plain, error_reply(429, "Quota", retry_seconds=7.5), Reply(b"", 503, {"retry-after": "40"}))
    first_page(project)
    assert 0.5 <= clock.sleeps[0] < 1 <= clock.sleeps[1] <= 1.25
    assert clock.sleeps[2:] == [7.5, 40]


def test_retries_end_with_advice(project, clock):
    project.emulator.intercept = lambda request: error_reply(429, "Quota")
    assert "using up the project's quota" in project.try_export(retries=2).errors[0]
    assert len(project.emulator.requests) == 3


def test_expired_page_token_starts_the_chain_again(project):
    project.create_many(700)
    expire = project.emulator.apis[0].expire_tokens
    project.emulator.intercept = lambda request: expire() if len(project.emulator.requests) == 4 else None
    assert project.export().version_count == 700


def test_repeated_page_token_ends_the_run(project):
    project.emulator.intercept = lambda request: Reply(b'{"nextPageToken": "again"}')
    assert "repeated a page token" in project.try_export().errors[0]
    assert len(project.emulator.requests) < 6


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (lambda: Reply(gzip.compress(b" " * (2**27 + 1), 1), headers={"content-encoding": "gzip"}), "128 MB"),
        (lambda: Reply(b'{"tasks": [{"x": ' + b"[" * 10**5 + b"]" * 10**5 + b"}]}"), "nested too deeply"),
    ],
)
def test_reply_past_a_limit_is_refused_at_once(project, reply, cause):
    project.emulator.intercept = lambda request: reply()
    assert cause in project.try_export().errors[0]
    assert len(project.emulator.requests) == 1


class TokenService(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.issued += 1
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": f"token-{self.server.issued}", "expires_in": 3600}).encode())


@pytest.fixture
def service_account(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), TokenService) as server:
        server.issued = 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        key = {
            "type": "service_account",
            "project_id": "home",
            "client_email": "exporter@home.example",
            "private_key": rsa.generate_private_key(65537, 2048).private_bytes(*form).decode(),
            "token_uri": f"http://127.0.0.1:{server.server_port}/token",
        }
        Path("key.json").write_text(json.dumps(key))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "key.json")
        yield
        server.shutdown()


def test_default_credentials_are_refreshed_and_name_the_quota_project(new_project, service_account, monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "billing")
    project = new_project(access_token="token-2")
    first_page(project)
    assert [request.headers["authorization"] for request in project.emulator.requests] == [
        "Bearer token-1",
        "Bearer token-2",
    ]
    assert project.emulator.requests[0].headers["x-goog-user-project"] == "billing"
