"""tasklake: Google Agent Platform tasks in Parquet, with reports on spend, cost and status."""

import os
from typing import TYPE_CHECKING, Any

from tasklake.errors import TasklakeError, UsageError

if TYPE_CHECKING:
    from tasklake.analysis import Lake

__all__ = ["Lake", "TasklakeError", "UsageError", "open"]


def open(path: str | os.PathLike[str] | None = None) -> "Lake":
    """Open a lake for reading. With no path, TASKLAKE_LAKE or tasklake.toml names it, as on the command line."""
    from tasklake.analysis import Lake

    return Lake(path)


def __getattr__(name: str) -> Any:
    # The command line imports this package too, and should not wait for pandas.
    if name == "Lake":
        from tasklake.analysis import Lake

        return Lake
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
