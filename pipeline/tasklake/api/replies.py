"""Reading one HTTP reply: its body within limits, its time, or its error."""

import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import msgspec

from tasklake.errors import TasklakeError
from tasklake.text import printable

MAX_REPLY_BYTES = 128 * 2**20
RETRIED_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
API_IS_OFF, LOCATION_IS_CLOSED, NO_QUOTA_PROJECT = "SERVICE_DISABLED", "LOCATION_POLICY_VIOLATED", "USER_PROJECT_DENIED"
OTHER_QUOTA_PROJECT = "choose another quota project with GOOGLE_CLOUD_QUOTA_PROJECT"
# No permission cures these. Google's error_reason.proto defines them.
_CURES = {
    API_IS_OFF: "Enable {service} in {project}.",
    LOCATION_IS_CLOSED: "A policy closes this location to {project}. Ask whoever manages your organisation's policies.",
    "CONSUMER_INVALID": "Check the name of {project}, and that it is neither deleted nor suspended.",
    "CONSUMER_SUSPENDED": "Google has suspended {project}. Its owner can appeal in the Cloud console.",
    "BILLING_DISABLED": "Enable billing for {project}, which may still hold earlier tasks.",
    "SECURITY_POLICY_VIOLATED": (
        "VPC Service Controls block the request. Export from inside the perimeter, or ask for an ingress rule."
    ),
    NO_QUOTA_PROJECT: f"Grant the account serviceusage.services.use in its quota project, or {OTHER_QUOTA_PROJECT}.",
}


class BrokenReply(Exception):
    """The reply was cut short, too slow, or not the API's JSON. Worth another try."""


class ApiError(TasklakeError):
    """The server answered with an error."""

    def __init__(
        self, status: int, detail: str | None, wait_seconds: float = 0, reason: str = "", consumer: str = ""
    ) -> None:
        super().__init__(f"HTTP {status}: {detail}" if detail else f"HTTP {status}")
        self.status = status
        # A proxy's HTML 404 says nothing about a task.
        self.is_from_api = detail is not None
        self.wait_seconds = wait_seconds
        # From Google's ErrorInfo: the cause, and the id or number of the project that it is about.
        self.reason = reason
        self.consumer = consumer


class _Status(msgspec.Struct):
    message: str = ""
    details: list[dict[str, Any]] = []


class _ErrorBody(msgspec.Struct):
    error: _Status


def read_body(response: httpx.Response, deadline: float) -> bytes:
    """The body, unzipped here because httpx would inflate it with no limit."""
    unzip = zlib.decompressobj(wbits=31) if response.headers.get("content-encoding", "").lower() == "gzip" else None
    parts, room = [], MAX_REPLY_BYTES
    for chunk in response.iter_raw():
        try:
            parts.append(unzip.decompress(chunk, room + 1) if unzip else chunk)
        except zlib.error:
            raise BrokenReply("the reply is not valid gzip") from None
        room -= len(parts[-1])
        if room < 0:
            raise TasklakeError(
                f"A reply is larger than the limit of {MAX_REPLY_BYTES // 2**20} MB after unzipping. "
                "Check that the endpoint is the Tasks API."
            )
        if time.monotonic() > deadline:
            raise BrokenReply("the reply came too slowly")
    return b"".join(parts)


def server_time(response: httpx.Response) -> datetime:
    if moment := _http_date(response.headers.get("date", "")):
        return moment
    raise TasklakeError(
        "The reply has no valid Date header, which tasklake needs as its clock. Check any proxy in front of the API."
    )


def read_error(response: httpx.Response, body: bytes) -> ApiError:
    """Google's message and least wait. Other bodies, such as HTML pages, are not quoted."""
    waits = [_retry_after(response)]
    try:
        status = msgspec.json.decode(body, type=_ErrorBody).error
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return ApiError(response.status_code, None, max(waits))
    for detail in status.details:
        with suppress(KeyError, ValueError):
            waits.append(float(str(detail["retryDelay"]).removesuffix("s")))
    message = status.message
    if token := response.request.headers.get("authorization", "").removeprefix("Bearer "):
        message = message.replace(token, "[token]")
    info = next((detail for detail in status.details if "reason" in detail), {})
    metadata = info.get("metadata")
    consumer = str(metadata.get("consumer") or "") if isinstance(metadata, dict) else ""
    cause = str(info.get("reason") or ""), printable(consumer.removeprefix("projects/")[:100])
    return ApiError(response.status_code, printable(message[:500]).rstrip("."), max(waits), *cause)


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value)
    then, now = _http_date(value), _http_date(response.headers.get("date", ""))
    return (then - now).total_seconds() if then and now else 0


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Refused(TasklakeError):
    """The server turns the account away from a source, or does not know that source."""


class TaskRefused(TasklakeError):
    """The account may not read this task, which says nothing of the others."""


def is_about_project(error: ApiError) -> bool:
    """Whether the refusal would be the same for every task."""
    return error.reason in _CURES


def cure_for(error: ApiError, permission: str, service: str = "aiplatform.googleapis.com") -> str:
    """The project that Google names can be the account's quota project, and not the one that was asked for."""
    project = f"the project {error.consumer}".rstrip()
    return _CURES.get(error.reason, "The account needs {permission}.").format(
        project=project, permission=permission, service=service
    )
