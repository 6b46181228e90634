"""What an export fetches, and how."""

import hashlib
from dataclasses import dataclass
from typing import Annotated

import msgspec

from tasklake.api.names import Parent

NotNegative = Annotated[int, msgspec.Meta(ge=0)]


class Fetching(msgspec.Struct, frozen=True, kw_only=True):
    """The settings that a fetch goes by."""

    parents: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    endpoint: str | None = None
    filter: str = ""
    full: bool = False
    events: bool = True
    event_requests: NotNegative | None = None
    no_text: bool = False
    max_rpm: NotNegative = 300
    retries: NotNegative = 6
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 30.0


@dataclass(frozen=True)
class Scope:
    """A parent with a filter. Each has a position of its own in the lake."""

    parent: Parent
    filter: str = ""

    def __str__(self) -> str:
        return f"{self.parent}?filter={self.filter}" if self.filter else str(self.parent)

    @property
    def staging_folder(self) -> str:
        return f"staging/{hashlib.sha256(str(self).encode()).hexdigest()[:16]}"


class Progress:
    """Shows nothing. The command line has one that draws."""

    def begin(self, activity: str, total: int | None = None) -> None:
        """Start counting tasks for another activity."""

    def advance(self, count: int) -> None:
        """Count more tasks. Threads may call this at once."""
