"""The setting `exclude`: patterns for the sources that are left out."""

import json
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from tasklake.api.names import ANY, Parent, ProjectIds
from tasklake.errors import UsageError

_WORD = r"([\w.:~*?-]+)"
_PATTERN = re.compile(rf"projects/{_WORD}(?:/locations/{_WORD}(?:/agents/{_WORD})?)?", re.ASCII)
MOST_NAMED = 10
# By the outcome with which `export_runs` retires a source.
RETIRED_BECAUSE = {"deleted": "Google lists its project as deleted", "excluded": "`exclude` leaves it out"}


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
