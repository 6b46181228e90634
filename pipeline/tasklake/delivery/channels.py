"""The places that `notify` and `heartbeat` name, and handing messages to them. No error quotes their URLs."""

import copy
import difflib
import hashlib
import logging
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx
import tenacity

from tasklake.api.names import is_loopback
from tasklake.errors import TasklakeError, Undelivered, UsageError
from tasklake.graph.runner import Row
from tasklake.terms.tables import budgets_of
from tasklake.text import printable_lines

# Apprise gives up after 4 seconds, by when a slow service may have the message, and would then get it again.
TIMEOUT_SECONDS = 30
# Apprise passes mentions on to Slack, Discord and Teams, so the characters that make them become look-alikes.
_LOOK_ALIKES = str.maketrans("<>", "\N{FULLWIDTH LESS-THAN SIGN}\N{FULLWIDTH GREATER-THAN SIGN}")
# Inside a word, as in a model's id or an account's address, @ calls nobody but a whole room.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@|@(?=everyone|here|channel|room|group|all\b)", re.IGNORECASE)
_INSIDE_A_LINK = re.compile(r"(?<=\])(?=\()|(?<=:)(?=//)")
_BUDGET_PREFIX = re.compile(r"((?:(?!://).)+?)\s*=\s*(\w+://.*)", re.DOTALL)
_SILENCING = threading.Lock()
# A channel gets its messages in order, but the next one starts once the last has taken this long.
PATIENCE_SECONDS = 2.0
# After this long, a channel's messages that have failed before are left for the next send.
RETRYING_SECONDS = 60
HEARTBEAT_SECONDS, TRIES, WAIT_SECONDS = 10, 3, 1.0


@dataclass
class Channel:
    """One recipient of a URL. Apprise says only whether they all took a message, so each is sent to alone."""

    name: str
    # The budgets whose alerts it gets. None stands for every alert.
    budgets: set[str | None]
    _url: str = field(repr=False)
    _service: Any = field(repr=False)
    _suffix: str

    @property
    def id(self) -> str:
        return _code_of(self._url) + self._suffix

    def wants(self, alert: Row) -> bool:
        return None in self.budgets or (alert["rule"].startswith("budget") and alert["subject"] in self.budgets)

    def send(self, title: str, body: str) -> bool:
        """Whether the service took it. Call it `in_silence`. Declared as text, it is escaped where HTML is read."""
        import apprise

        with suppress(Exception):
            sender = apprise.Apprise(self._service)
            return bool(sender.notify(inert(body), inert(title), notify_type="warning", body_format="text"))
        return False


def channels_of(urls: Sequence[str], budgets: Sequence[Row]) -> list[Channel]:
    """A URL that is listed for several budgets, or for one and for all, gets each alert once."""
    found: dict[str, list[Channel]] = {}
    for position, entry in enumerate(urls, 1):
        budget, url = match.groups() if (match := _BUDGET_PREFIX.fullmatch(entry)) else (None, entry)
        if budget is not None:
            _check_budget(budget, position, budgets)
        for channel in found.setdefault(url, _channels(url, position)):
            channel.budgets.add(budget)
    return [channel for channels in found.values() for channel in channels]


def usable_channels(urls: Sequence[str]) -> list[Channel]:
    """Those for every alert, as far as they can be read while something is wrong with the settings."""
    channels = []
    for position, entry in enumerate(urls, 1):
        with suppress(UsageError):
            channels += [] if _BUDGET_PREFIX.fullmatch(entry) else _channels(entry, position)
    return channels


def inert(text: str) -> str:
    """The text as it reads, with nothing that a chat would take for a mention, a tag or a link."""
    text = _MENTION.sub("\N{FULLWIDTH COMMERCIAL AT}", printable_lines(text).translate(_LOOK_ALIKES))
    return _INSIDE_A_LINK.sub("\N{ZERO WIDTH SPACE}", text)


@contextmanager
def in_silence() -> Iterator[None]:
    """Apprise and the libraries below it quote URLs in their logs."""
    with _SILENCING:
        before = logging.root.manager.disable
        logging.disable(logging.CRITICAL)
        try:
            yield
        finally:
            logging.disable(before)


def _check_budget(name: str, position: int, budgets: Sequence[Row]) -> None:
    if name not in (names := list(budgets_of(budgets))):
        hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, names, n=1))
        raise UsageError(
            f"URL {position} of `notify` (or TASKLAKE_NOTIFY) starts with a name that no budget has.{hint} "
            'Write it as "NAME=URL", with the name of one of your [[budgets]].'
        )


def _channels(url: str, position: int) -> list[Channel]:
    import apprise  # Slow to import, and most runs have no URL.

    service: Any = None
    with in_silence(), suppress(Exception):  # Its exceptions quote the URL too.
        service = apprise.Apprise.instantiate(url)
    if service is None:
        raise UsageError(
            f"URL {position} of `notify` (or TASKLAKE_NOTIFY) is not one that Apprise can use. It is a secret, and "
            "so is not shown. Check it against https://appriseit.com/services/."
        )
    for key, attribute in (("cto", "socket_connect_timeout"), ("rto", "socket_read_timeout")):
        if not re.search(rf"[?&;]{key}=", url, re.IGNORECASE):
            setattr(service, attribute, max(getattr(service, attribute), TIMEOUT_SECONDS))
    name, parts = f"URL {position} of `notify` ({service.service_name})", _one_for_each_recipient(service)
    if len(parts) < 2:
        return [Channel(name, set(), url, service, "")]
    return [Channel(f"{name}, recipient {n}", set(), url, part, f"/{n}") for n, part in enumerate(parts, 1)]


def _one_for_each_recipient(service: Any) -> list[Any]:
    """Empty for a service that reaches all its recipients in one request."""
    from apprise.plugins.email import NotifyEmail

    if isinstance(service, NotifyEmail):
        copied = sorted((service.cc | service.bcc) - {address for _, address in service.targets})
        targets = [*service.targets, *((False, address) for address in copied)]
        return [_with(service, targets=[target], cc=set(), bcc=set()) for target in targets]
    for attribute in ("targets", "channels"):
        recipients = vars(service).get(attribute)
        if isinstance(recipients, list) and len(recipients) == len(service):
            return [_with(service, **{attribute: [each]}) for each in sorted(recipients, key=str)]
    return []


def _with(service: Any, **attributes: Any) -> Any:
    changed = copy.copy(service)
    vars(changed).update(attributes)
    return changed


@cache
def _code_of(url: str) -> str:
    """Tells URLs apart in the log. It is short, and slow to work out, so that it does not give a password away."""
    return hashlib.scrypt(url.encode(errors="replace"), salt=b"tasklake", n=2**14, r=8, p=1, dklen=4).hex()


@dataclass
class Message:
    channel: Channel
    title: str
    body: str
    is_retry: bool = False
    is_sent: bool = False


def dispatch(messages: Sequence[Message]) -> None:
    """Sets `is_sent` on each as it is taken, so that an interrupted caller can record those."""
    by_channel: dict[str, list[Message]] = {}
    for message in messages:
        by_channel.setdefault(message.channel.name, []).append(message)
    # Daemons, so that Ctrl-C need not wait for a silent service.
    threads = [threading.Thread(target=_send_in_turn, args=[each], daemon=True) for each in by_channel.values()]
    with in_silence():
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def _send_in_turn(messages: list[Message]) -> None:
    threads, deadline = [], time.monotonic() + RETRYING_SECONDS
    for message in messages:
        if not message.is_retry or time.monotonic() < deadline:
            threads.append(threading.Thread(target=_send, args=[message], daemon=True))
            threads[-1].start()
            threads[-1].join(PATIENCE_SECONDS)
    for thread in threads:
        thread.join()


def _send(message: Message) -> None:
    message.is_sent = message.channel.send(message.title, message.body)


def heartbeat_url(given: object) -> str | None:
    if given in (None, ""):
        return None
    with suppress(httpx.InvalidURL, ValueError):
        if isinstance(given, str) and (url := httpx.URL(given.strip())).scheme in ("http", "https") and url.host:
            return given.strip()
    raise UsageError(
        "`heartbeat` (or TASKLAKE_HEARTBEAT) is not one URL that starts with https:// or http://. It is a secret, and "
        'so is not shown. Write heartbeat = "https://...".'
    )


def send_heartbeat(url: str) -> list[TasklakeError]:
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
    with httpx.stream("GET", url, timeout=HEARTBEAT_SECONDS, follow_redirects=True, trust_env=trusts_proxy) as response:
        response.raise_for_status()
