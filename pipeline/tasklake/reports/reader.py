"""Reading one committed state of a lake."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb

from tasklake.api.names import ProjectIds
from tasklake.dates import parse_zone
from tasklake.errors import UsageError
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.own import OwnFile
from tasklake.graph.runner import Purpose, Row, Runner
from tasklake.graph.sql_text import constant
from tasklake.lake.damage import explained
from tasklake.lake.database import Database, connect
from tasklake.lake.erased_copies import forget_erased_copies
from tasklake.lake.manifest import Manifest, read_manifest
from tasklake.lake.projects import project_ids
from tasklake.reports.catalog import Report
from tasklake.reports.options import Options
from tasklake.reports.own_reports import blamed_on, define_own, refuse_ignored_filters
from tasklake.reports.terms_in_use import TermsInUse
from tasklake.storage.base import Storage
from tasklake.terms.limits import max_age_of
from tasklake.terms.stated import Terms

_STORED = ("table", "log")
MAX_PERIODS = 100_000
PERIOD_LENGTHS = {"hour": timedelta(hours=1), "day": timedelta(1), "week": timedelta(7), "month": timedelta(30)}


class Reader:
    """A table that the lake does not have yet, or that a what-if changes, is worked out whole, by its own SQL."""

    def __init__(
        self, database: Database, manifest: Manifest, options: Options, purpose: Purpose = Purpose.READING
    ) -> None:
        self.database = database
        self.manifest = manifest
        self.runner = Runner(database.connection, self._rows_of, purpose)
        self._prepared: set[str] = set()
        self._take_terms(options)

    def follow(self, manifest: Manifest, options: Options | None = None) -> bool:
        """Go on to a later commit, or other settings. True means that the reader's views must be defined again."""
        options = options or self.options
        is_same_lake = (manifest.tables, manifest.log) == (self.manifest.tables, self.manifest.log)
        if is_same_lake and self.terms.follow_from(options):
            return False
        self.manifest = manifest
        graph = self.runner.graph
        self.runner.forget("current_terms", *(each for each in self.runner.defined if graph[each].kind in _STORED))
        self._take_terms(options, self.terms.supposed)
        return True

    def suppose(self, terms: Terms) -> None:
        """Go by these terms, as a what-if. Call it before anything is read."""
        self._take_terms(self.options, terms)

    def _take_terms(self, options: Options, supposed: Terms | None = None) -> None:
        self.terms = TermsInUse(self.runner, options, supposed)
        self.options = options = options.in_lake_zone(parse_zone(self.terms.report_zone))
        self.database.connection.execute("set global TimeZone = ?", [options.zone.key])
        clock = {"max_age_seconds": max_age_of(options.settings), "checked_at": datetime.now(UTC)}
        self.runner.bind(**options.parameters(), **clock, lake_tz=self.terms.zone)
        self.runner.bind(root=options.root and self.find_task(options.root))

    @cached_property
    def project_ids(self) -> ProjectIds:
        return project_ids(self.runner)

    def records(self, name: str, **values: Any) -> list[Row]:
        return self.runner.records(name, **values)

    def report(self, report: Report, limit: int | None = None) -> duckdb.DuckDBPyRelation:
        """The report's rows, not yet worked out."""
        self.prepare(report)
        if report.has_calendar:
            self._refuse_too_many_periods()
        # The user's own report may sum the trees of spend_per_subtask, and so needs them all.
        tree_limit = None if isinstance(report.model, OwnFile) else limit
        relation = self.runner.relation(report.model.name, tree_limit=tree_limit)
        return relation if limit is None else relation.limit(limit)

    def prepare(self, report: Report) -> None:
        """Refuse a report that can't be right with these options, before its rows and its notes."""
        if report.name in self._prepared:
            return
        self._prepared.add(report.name)
        if isinstance(report.model, OwnFile):
            refuse_ignored_filters(report, self.options)
            define_own(self.runner, self.database.storage, report.model, self.options.params)
        for row in self.records(report.declared.refused_by) if report.declared.refused_by else ():
            raise UsageError(row["message"])

    def largest_rows(self, most_trees: int) -> list[list[Row]]:
        """The leading trees of spend-per-subtask, each cut to its tasks with the most tokens, by `rank`."""
        rows = self.records("largest_rows", tree_limit=most_trees)
        return [list(tree) for _, tree in groupby(rows, key=lambda row: row["root_key"])]

    def find_task(self, name: str) -> str:
        """The key of the task with this id or name."""
        task_id = name.strip().rstrip("/").rpartition("/")[2]
        keys = [row["task_key"] for row in self.records("tasks_with_id", task_id=task_id)]
        if len(keys) > 1:
            # Until a writer merges them, a lake may hold one task under both spellings of its project.
            keys = list({self.project_ids.name_by_id(key): key for key in keys}.values())
            keys = [key for key in keys if self.is_in_location_of(key, name)] or keys
        if not keys:
            raise UsageError(f"No task in the lake is called {name!r}. `report spend-per-subtask` shows their ids.")
        if len(keys) > 1:
            raise UsageError(f"{name!r} could be {' or '.join(keys)}. Give the full name.")
        return str(keys[0])

    def is_in_location_of(self, task_key: str, name: str) -> bool:
        """Whether the key has the project and the location of that full name, under either spelling."""
        one, other = (self.project_ids.name_by_id(each.strip().strip("/")).split("/")[:4] for each in (task_key, name))
        return one == other

    def staleness(self) -> str | None:
        """A note, if any table that has been read is not as this release would have made it."""
        read = [name for name in self.runner.defined if name in self.manifest.tables]
        if all(map(self.manifest.is_current, read)):
            return None
        return (
            "Another release made this lake's tables, which keep old rows until the next export or `tasklake rebuild`."
        )

    def _rows_of(self, model: Model) -> str | None:
        if model.name == "current_terms":
            return query_of_terms(self.terms.other_row) if self.terms.other_row else None
        if model.kind == "table" and model.name != "terms" and self.terms.outdates(model.name):
            return None
        return self.database.stored(self.manifest, model)

    def _refuse_too_many_periods(self) -> None:
        seconds = self.runner.row("calendar_span")["seconds"] or 0
        if seconds / PERIOD_LENGTHS[self.options.grain].total_seconds() > MAX_PERIODS:
            raise UsageError(
                f"The report would pass the limit of {MAX_PERIODS:,} periods. Give --since, or a longer --grain."
            )


def query_of_terms(row: Row) -> str:
    """A row of terms, in the form of `current_terms`."""
    values = (f"{constant(row.get(name), kind)} as {name}" for name, kind in GRAPH["terms"].types.items())
    return f"select *, tz as lake_tz from (select {', '.join(values)})"


def new_reader(storage: Storage, options: Options, purpose: Purpose = Purpose.READING) -> Reader:
    """A reader whose connection may outlive it: the spill folder goes when the connection does."""
    manifest = read_manifest(storage)
    forget_erased_copies(storage, manifest)
    spill_folder = tempfile.TemporaryDirectory(prefix="tasklake-")
    database = connect(storage, Path(spill_folder.name))
    weakref.finalize(database.connection, spill_folder.cleanup)
    return Reader(database, manifest, options, purpose)


@contextmanager
def open_reader(storage: Storage, options: Options, purpose: Purpose = Purpose.READING) -> Iterator[Reader]:
    with explained(storage):
        reader = new_reader(storage, options, purpose)
        with reader.database.connection:
            yield reader


@contextmanager
def open_report(storage: Storage, report: Report, options: Options) -> Iterator[Reader]:
    """As `open_reader`, but a query of the user's own that fails is named."""
    if isinstance(report.model, OwnFile):
        with open_reader(storage, options, Purpose.READING_OWN) as reader, blamed_on(report.model, storage):
            yield reader
    else:
        with open_reader(storage, options) as reader:
            yield reader
