"""The places that `notify` names. Nothing outside this module sees a URL."""

import copy
import difflib
import hashlib
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tasklake.errors import UsageError
from tasklake.graph.runner import Row
from tasklake.settings import Settings, notify_urls
from tasklake.terms.limits import budgets_of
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


def channels_of(settings: Settings) -> list[Channel]:
    """A URL that is listed for several budgets, or for one and for all, gets each alert once."""
    found: dict[str, list[Channel]] = {}
    for position, entry in enumerate(notify_urls(settings), 1):
        budget, url = match.groups() if (match := _BUDGET_PREFIX.fullmatch(entry)) else (None, entry)
        if budget is not None:
            _check_budget(budget, position, settings)
        for channel in found.setdefault(url, _channels(url, position)):
            channel.budgets.add(budget)
    return [channel for channels in found.values() for channel in channels]


def usable_channels(settings: Settings) -> list[Channel]:
    """Those for every alert, as far as they can be read while something is wrong with the settings."""
    channels = []
    with suppress(UsageError):
        for position, entry in enumerate(notify_urls(settings), 1):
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


def _check_budget(name: str, position: int, settings: Settings) -> None:
    if name not in (names := list(budgets_of(settings))):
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
