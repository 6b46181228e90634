"""Resource names, and the hosts that serve them."""

import ipaddress
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from tasklake.errors import UsageError

_PROJECT = r"[A-Za-z0-9][\w.:-]*"
# The location becomes part of a host name, so it may hold no dot.
PARENT = re.compile(
    rf"projects/(?P<project>{_PROJECT})/locations/(?P<location>[a-z0-9]+(?:-[a-z0-9]+)*)"
    r"(?:/agents/(?P<agent>\w[\w.:~-]*))?",
    re.ASCII,
)
# In place of a project or a location, it stands for every one.
ANY = "-"
WILDCARD = re.compile(rf"projects/(?P<project>-|{_PROJECT})/locations/-", re.ASCII)
_BY_NUMBER = re.compile(r"projects/(\d+)/")
TASK_NAME = re.compile(r"(projects/[^/]+/locations/[^/]+)(?:/agents/([^/]+))?(/tasks/[^/]+)")
_WORD = r"([\w.:~*?-]+)"
_PATTERN = re.compile(rf"projects/{_WORD}(?:/locations/{_WORD}(?:/agents/{_WORD})?)?", re.ASCII)
MOST_NAMED = 10
# By the outcome with which `export_runs` retires a source.
RETIRED_BECAUSE = {"deleted": "Google lists its project as deleted", "excluded": "`exclude` leaves it out"}


@dataclass(frozen=True)
class Parent:
    """A location, one agent in it, or a wildcard for many locations."""

    project: str
    location: str
    agent: str | None = None

    @property
    def location_name(self) -> str:
        return f"projects/{self.project}/locations/{self.location}"

    @property
    def is_wildcard(self) -> bool:
        return self.location == ANY

    def covers(self, other: "Parent") -> bool:
        return self == other or (self.is_wildcard and self.project in (ANY, other.project))

    def __str__(self) -> str:
        return f"{self.location_name}/agents/{self.agent}" if self.agent else self.location_name


def are_id_and_number(one: str, other: str) -> bool:
    """In either order. Both must be fit to become part of a path, as they may be the server's words."""
    return one.isdecimal() != other.isdecimal() and all(re.fullmatch(_PROJECT, each, re.ASCII) for each in (one, other))


class ProjectIds:
    """The projects whose id and number are both known. Each goes by its id."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self._ids: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        for pair in pairs:
            self.learn(*pair)

    def learn(self, one: str, other: str) -> None:
        number, id = (one, other) if one.isdecimal() else (other, one)
        if are_id_and_number(id, number):
            self._ids[number], self._numbers[id] = id, number

    def id_of(self, project: str) -> str:
        return self._ids.get(project, project)

    def number_of(self, project: str) -> str | None:
        return project if project.isdecimal() else self._numbers.get(project)

    def by_id(self, parent: Parent) -> Parent:
        return replace(parent, project=self.id_of(parent.project))

    def name_by_id(self, name: str) -> str:
        """For the name of a source, an agent or a task."""
        if not (found := _BY_NUMBER.match(name)):
            return name
        return f"projects/{self.id_of(found[1])}/{name[found.end() :]}"


def parse_parent(text: str) -> Parent:
    """Read a location's or an agent's resource name, or a wildcard."""
    name = text.strip().strip("/")
    if match := WILDCARD.fullmatch(name):
        return Parent(match["project"], ANY)
    match = PARENT.fullmatch(name)
    if not match:
        raise UsageError(
            f"{text!r} is not a location or an agent. Use the form projects/PROJECT/locations/LOCATION, with "
            "/agents/AGENT after it for one agent. The only wildcards are projects/PROJECT/locations/- and "
            "projects/-/locations/-."
        )
    return Parent(match["project"], match["location"], match["agent"])


def default_endpoint(location: str) -> str:
    if location == "global":
        return "https://aiplatform.googleapis.com"
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{location}-aiplatform.googleapis.com"


def parse_endpoint(text: str) -> str:
    """The endpoint without the API's version. Refuses one that would carry a token in the clear."""
    try:
        url = urlsplit(text.strip())
        is_url = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_url = False
    if not is_url or url.username or url.query or url.fragment:
        raise UsageError("The endpoint is not a plain URL. Use the form https://HOST[:PORT].")
    endpoint = url.geturl().rstrip("/").removesuffix("/v1beta1")
    if url.scheme == "http" and not is_loopback(endpoint):
        raise UsageError(f"Plain http is allowed only on this machine (loopback). Use https:// for {url.hostname}.")
    return endpoint


def is_loopback(endpoint: str) -> bool:
    host = urlsplit(endpoint).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Exclusion:
    def __init__(self, patterns: Iterable[str], ids: ProjectIds | None = None) -> None:
        self._patterns = list(map(_parse, patterns))
        self._ids = ids or ProjectIds()

    def covers(self, source: Parent) -> bool:
        """A pattern covers all that lies below it. It covers a wildcard only if it covers all of that."""
        project, location, agent = self._ids.id_of(source.project), source.location, source.agent or ANY
        return any(
            _matches(project, self._ids.id_of(each[0])) and _matches(location, each[1]) and _matches(agent, each[2])
            for each in self._patterns
        )


def how_to_exclude(sources: Iterable[str]) -> str:
    """The sentence for a message about sources that can't be read. Empty for imports, and for the list of projects."""
    names = (source.partition("?")[0].removesuffix(f"/locations/{ANY}") for source in sources)
    places = (name for name in names if name.startswith("projects/") and name != f"projects/{ANY}")
    if not (patterns := list(dict.fromkeys(places))[:MOST_NAMED]):
        return ""
    return f"To leave {'them' if patterns[1:] else 'it'} out, add exclude = {json.dumps(patterns)} to the settings."


def _parse(text: str) -> tuple[str, ...]:
    if not (match := _PATTERN.fullmatch(text.strip().strip("/").lower())):
        raise UsageError(
            f"{text!r} is not a pattern for `exclude`. Write projects/PROJECT or projects/PROJECT/locations/LOCATION, "
            'where * stands for any letters, as in "projects/*/locations/asia-*".'
        )
    return tuple("*" if word in (None, ANY) else word for word in match.groups())


def _matches(word: str, pattern: str) -> bool:
    return pattern == "*" or (word != ANY and fnmatchcase(word.lower(), pattern))
