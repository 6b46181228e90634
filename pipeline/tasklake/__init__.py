"""tasklake: Google Agent Platform tasks in Parquet, with reports on spend, cost and status."""

import os
from typing import TYPE_CHECKING, Any, Unpack

from tasklake.errors import TasklakeError, UsageError

if TYPE_CHECKING:
    from tasklake.analysis import Lake, LakeOptions

__all__ = ["Lake", "TasklakeError", "UsageError", "open"]


def open(path: str | os.PathLike[str] | None = None, **options: "Unpack[LakeOptions]") -> "Lake":
    """Open a lake for reading. With no path, TASKLAKE_LAKE or tasklake.toml names it, as on the command line.

    The options are `tz`, `prices`, `default_model`, `output_share`, `discount`, `regional_premium` and `sql_dir`. They
    hold for `report`, `sql`, `table` and `connection` alike. Those about prices make a what-if of the lake's terms.
    """
    from tasklake.analysis import Lake

    return Lake(path, **options)


def __getattr__(name: str) -> Any:
    # The command line imports this package too, and should not wait for pandas.
    if name == "Lake":
        from tasklake.analysis import Lake

        return Lake
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
