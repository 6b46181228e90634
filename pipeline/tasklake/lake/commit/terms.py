"""Committing a version of the terms, together with the tables that it changes."""

from collections.abc import Collection
from datetime import UTC, datetime

from tasklake.graph.runner import Row
from tasklake.lake.build.tables import build_again
from tasklake.lake.build.terms import tables_behind
from tasklake.lake.commit.writer import Writer
from tasklake.lake.draft import Draft


def commit_terms(writer: Writer, row: Row, changed_columns: Collection[str]) -> None:
    with writer.draft() as draft:
        append_terms(draft, row)
        if tables := {*tables_behind(changed_columns), *draft.manifest.stale_tables()}:
            build_again(draft, tables, logs_spend=False)
        writer.commit_action(draft, "terms")


def append_terms(draft: Draft, row: Row) -> None:
    draft.append_rows("log_terms", [row | {"run_number": draft.manifest.run_count, "recorded_at": datetime.now(UTC)}])
