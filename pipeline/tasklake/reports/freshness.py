"""How each source's exports are going."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import duckdb

from tasklake.api.names import Parent, ProjectIds, parse_parent
from tasklake.reports.reader import Reader


def scope_status(reader: Reader, now: datetime) -> duckdb.DuckDBPyRelation:
    return reader.runner.relation("status_rows", now=now)


def stale_scopes(
    rows: list[dict[str, Any]], parents: Sequence[str], max_age_seconds: float, ids: ProjectIds
) -> list[str]:
    """Among the given parents or, with none, all. Imports count only in a lake that has nothing else."""
    wanted = [ids.by_id(parse_parent(parent)) for parent in parents]
    rows = [row for row in rows if row["parent"] != "import"] or rows
    rows = [row for row in rows if not wanted or any(_is_of(row, parent, ids) for parent in wanted)]
    fresh = {row["scope"] for row in rows if row["age_seconds"] is not None and row["age_seconds"] <= max_age_seconds}
    # An export of a whole parent covers each of its filters.
    stale = [row["scope"] for row in rows if not ({row["scope"], row["parent"]} & fresh or row["retired_as"])]
    return stale + [str(parent) for parent in wanted if not any(_is_of(row, parent, ids) for row in rows)]


def _is_of(row: dict[str, Any], parent: Parent, ids: ProjectIds) -> bool:
    return row["parent"] != "import" and parent.covers(ids.by_id(parse_parent(row["parent"])))
