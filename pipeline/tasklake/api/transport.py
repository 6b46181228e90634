"""The one place that sends requests, and the one retry layer."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, partial
from http.cookiejar import CookieJar
from itertools import count
from typing import TypeVar
from urllib.parse import quote

import httpx
import tenacity

from tasklake.api.auth import Credentials, TokenServiceError
from tasklake.api.names import is_loopback
from tasklake.api.pace import OutOfRequests, RateLimit, Stopped
from tasklake.api.replies import RETRIED_STATUSES, ApiError, BrokenReply, read_body, read_error, server_time
from tasklake.errors import TasklakeError

T = TypeVar("T")
log = logging.getLogger(__name__)

FIRST_WAIT_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 60
LONGEST_WAIT_SECONDS = 600
# Google sends gzip only to a User-Agent that names it too.
HEADERS = {"accept": "application/json", "accept-encoding": "gzip", "user-agent": "tasklake (gzip)"}


# The field mask is long, and the same in every request.
_quoted = lru_cache(maxsize=32)(partial(quote, safe="(),"))


class _NoCookies(CookieJar):
    """The API uses none, and looking for them takes a tenth of a request's time."""

    def extract_cookies(self, response: object, request: object) -> None:
        pass


class Transport:
    """GET with credentials, a rate limit and retries. Threads may share one."""

    def __init__(
        self, endpoint: str, credentials: Credentials, rate_limit: RateLimit, retries: int, timeout_seconds: float
    ) -> None:
        self.request_count = 0
        self.received_bytes = 0
        self._endpoint = endpoint
        self._credentials = credentials
        self._rate_limit = rate_limit
        self._retries = retries
        self._timeout_seconds = timeout_seconds
        self._requests_left: float = math.inf
        self._stopping = threading.Event()
        self._counting = threading.Lock()
        self._http = httpx.Client(
            headers=HEADERS,
            cookies=_NoCookies(),
            timeout=timeout_seconds,
            # Loopback never goes through a proxy, and plain http has no certificate to load roots for.
            trust_env=not is_loopback(endpoint) or endpoint.startswith("https"),
            verify=endpoint.startswith("https"),
        )

    def allow(self, request_count: int | None) -> None:
        """After this many more requests, retries included, raise `OutOfRequests`. None is no limit."""
        self._requests_left = math.inf if request_count is None else request_count

    def stop(self) -> None:
        """Wake every waiting thread with `Stopped`."""
        self._stopping.set()

    def close(self) -> None:
        self.stop()
        self._http.close()

    def get(
        self,
        path: str,
        params: dict[str, str],
        parse: Callable[[bytes], T],
        version: str = "v1beta1",
        rate_limit: RateLimit | None = None,
    ) -> tuple[T, datetime]:
        """The parsed reply, and the server's time. Parsing is part of a try, since a cut reply fails only there.

        `rate_limit` is for a caller that spreads its requests over several quotas.
        """
        limit = rate_limit or self._rate_limit
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._is_worth_a_retry),
            # Threads take turns to try a used-up quota, so their tries count together.
            stop=lambda state: (
                max(state.attempt_number, limit.refusals_in_a_row) > self._retries or _asks_too_long_a_wait(state)
            ),
            wait=lambda state: _backoff(_failure(state), state.attempt_number),
            sleep=self._sleep,
            before_sleep=_log_retry,
            retry_error_callback=self._give_up,
        )
        query = "&".join(f"{name}={_quoted(value)}" for name, value in params.items())
        url, tries = httpx.URL(f"{self._endpoint}/{version}/{path}?{query}"), count()

        def attempt() -> tuple[T, datetime]:
            response, body = self._send_with_renewal(url, limit, is_retry=next(tries) > 0)
            return parse(body), server_time(response)

        return retrying(attempt)

    def _send_with_renewal(self, url: httpx.URL, limit: RateLimit, is_retry: bool) -> tuple[httpx.Response, bytes]:
        headers = self._credentials.headers()
        try:
            return self._send(url, headers, limit, is_retry)
        except ApiError as error:
            if error.status != 401 or not self._credentials.renew(headers):
                raise
        return self._send(url, self._credentials.headers(), limit, is_retry)

    def _send(
        self, url: httpx.URL, headers: dict[str, str], limit: RateLimit, is_retry: bool
    ) -> tuple[httpx.Response, bytes]:
        sent_at = self._take_turn(limit)
        # httpx's timeout is for each read, so a reply that drips needs a deadline of its own.
        deadline = time.monotonic() + 4 * self._timeout_seconds
        with self._http.stream("GET", url, headers=headers) as response:
            body = read_body(response, deadline)
        with self._counting:
            self.received_bytes += response.num_bytes_downloaded
        error = None if response.status_code == 200 else read_error(response, body)
        if not _is_quota(error):
            limit.note_answer()
        elif error and error.wait_seconds <= LONGEST_WAIT_SECONDS:
            limit.note_refusal(sent_at, is_retry, partial(_backoff, error))
        if error:
            raise error
        return response, body

    def _take_turn(self, limit: RateLimit) -> float:
        self._sleep(0)  # Raises if the transport has been stopped.
        with self._counting:
            if not self._requests_left:
                raise OutOfRequests
            self._requests_left -= 1
        turn = limit.take_turn(self._sleep)
        with self._counting:
            self.request_count += 1
        return turn

    def _is_worth_a_retry(self, error: BaseException) -> bool:
        """Closing the transport breaks the connections in use, which is no fault of the server's."""
        if self._stopping.is_set():
            raise Stopped from None
        return _is_passing(error)

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped

    def _give_up(self, state: tenacity.RetryCallState) -> None:
        error = _failure(state)
        advice = "Check the network and the endpoint, or try again later."
        if _is_quota(error):
            advice = "Something else is using up the project's quota. Try again later, or ask Google for more."
        if _asks_too_long_a_wait(state):
            advice = f"The server asks for a wait of over {LONGEST_WAIT_SECONDS} s: try again later."
        raise TasklakeError(f"{self._endpoint} failed on try {state.attempt_number} ({_describe(error)}). {advice}")


def _failure(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _is_passing(error: BaseException) -> bool:
    if isinstance(error, ApiError):
        return error.status in RETRIED_STATUSES
    return isinstance(error, httpx.TransportError | BrokenReply | TokenServiceError)


def _asks_too_long_a_wait(state: tenacity.RetryCallState) -> bool:
    error = _failure(state)
    return isinstance(error, ApiError) and error.wait_seconds > LONGEST_WAIT_SECONDS


def _is_quota(error: BaseException | None) -> bool:
    return isinstance(error, ApiError) and error.status == 429


def _backoff(error: BaseException | None, failure_count: int) -> float:
    seconds = FIRST_WAIT_SECONDS * 2.0 ** min(failure_count - 1, 20)
    if _is_quota(error):
        seconds *= 2  # The quota is by the minute, so the default six waits must outlast one.
    least = error.wait_seconds if isinstance(error, ApiError) else 0.0
    return max(min(seconds, LONGEST_BACKOFF_SECONDS) * random.uniform(1, 1.25), least)


def _log_retry(state: tenacity.RetryCallState) -> None:
    if not _is_quota(error := _failure(state)):  # The export says once that it has slowed down.
        log.info("Trying again in %.1f s (%s).", state.upcoming_sleep, _describe(error))


def _describe(error: BaseException | None) -> str:
    if isinstance(error, httpx.ProtocolError):
        return "the connection broke"  # The library's text can quote the reply.
    return f"{type(error).__name__}: {error}" if isinstance(error, httpx.TransportError) else str(error)
