"""What one run exports."""

import hashlib
from dataclasses import dataclass

from tasklake.api.names import Parent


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
