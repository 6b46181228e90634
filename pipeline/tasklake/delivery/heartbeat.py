"""Telling a monitor, such as Healthchecks or Cronitor, that an export has succeeded. No message quotes its URL."""

from contextlib import suppress

import httpx
import tenacity

from tasklake.api.names import is_loopback
from tasklake.delivery.alerts.channels import in_silence
from tasklake.errors import TasklakeError, Undelivered, UsageError
from tasklake.settings import Settings, secret

TIMEOUT_SECONDS, TRIES, WAIT_SECONDS = 10, 3, 1.0


def heartbeat_url(settings: Settings) -> str | None:
    if (given := secret(settings, "heartbeat")) in (None, ""):
        return None
    with suppress(httpx.InvalidURL, ValueError):
        if isinstance(given, str) and (url := httpx.URL(given.strip())).scheme in ("http", "https") and url.host:
            return given.strip()
    raise UsageError(
        "`heartbeat` (or TASKLAKE_HEARTBEAT) is not one URL that starts with https:// or http://. It is a secret, and "
        'so is not shown. Write heartbeat = "https://...".'
    )


def send_heartbeat(settings: Settings) -> list[TasklakeError]:
    url = heartbeat_url(settings)
    assert url is not None
    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(TRIES), wait=tenacity.wait_fixed(WAIT_SECONDS), reraise=True
    )
    try:
        with in_silence():
            retrying(_fetch, url)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = (
            f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
        )
        return [Undelivered(f"The URL of `heartbeat` could not be fetched ({cause}). Check it with your monitor.")]
    return []


def _fetch(url: str) -> None:
    trusts_proxy = not is_loopback(url)
    with httpx.stream("GET", url, timeout=TIMEOUT_SECONDS, follow_redirects=True, trust_env=trusts_proxy) as response:
        response.raise_for_status()
