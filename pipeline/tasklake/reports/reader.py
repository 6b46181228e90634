"""A reader is one commit of a lake, and filters. Neither ever changes: each `with_` method gives another reader."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import duckdb

from tasklake.dates import parse_zone
from tasklake.errors import TasklakeError, UsageError
from tasklake.graph.runner import STEPS_SCHEMA, Purpose, Row, Runner, Supplier
from tasklake.lake.database import Database, connect, explained
from tasklake.lake.manifest import Manifest, forget_erased_copies, read_manifest
from tasklake.reports.catalog import Report
from tasklake.reports.options import Options
from tasklake.reports.snapshot import Snapshot
from tasklake.storage.base import Storage
from tasklake.terms.stated import Terms

P = ParamSpec("P")
T = TypeVar("T")
MAX_PERIODS = 100_000
PERIOD_LENGTHS = {"hour": timedelta(hours=1), "day": timedelta(1), "week": timedelta(7), "month": timedelta(30)}
# A sort holds every row, so a longer result streams unsorted.
MOST_SORTED_ROWS = 250_000
MOST_READINGS = 5


class Outdated(TasklakeError):
    """A read failed after a writer's commit, which may have removed its files."""


@dataclass(frozen=True)
class Reader:
    database: Database
    snapshot: Snapshot
    options: Options
    runner: Runner

    @property
    def manifest(self) -> Manifest:
        return self.snapshot.manifest

    def with_options(self, **changes: Any) -> "Reader":
        options = replace(self.options, **changes)
        reader = replace(self, options=options)._fork()
        same = self.options.parameters()
        reader.runner.bind(**{name: value for name, value in options.parameters().items() if value != same.get(name)})
        return reader

    def with_values(self, **values: Any) -> "Reader":
        """For $parameters that are no options of a user's."""
        if all(self.runner.values.get(name) == value for name, value in values.items()):
            return self
        reader = self._fork()
        reader.runner.bind(**values)
        return reader

    def with_rows(self, name: str, rows: str | Sequence[Any]) -> "Reader":
        """In which a query, or rows with the declared columns, stand for the relation."""
        reader = self._fork()
        reader.runner.supply(name, rows)
        return reader

    def with_lake(self, manifest: Manifest, supposed: Terms | None = None) -> "Reader":
        """With the same filters, on another commit or under other terms."""
        return reader_of(self.database.cursor(), manifest, self.options, supposed=supposed, schema=_new_schema())

    def records(self, name: str, **values: Any) -> list[Row]:
        return self.runner.records(name, **values)

    def row(self, name: str, **values: Any) -> Row:
        return self.runner.row(name, **values)

    def report(self, report: Report, limit: int | None = None) -> duckdb.DuckDBPyRelation:
        """The report's rows, not yet worked out."""
        if report.has_calendar:
            self._refuse_too_many_periods()
        rows = self.runner.relation(report.model.name)
        if (order := report.declared.order) and (limit is not None or _is_short(rows)):
            rows = rows.order(order)
        return rows if limit is None else rows.limit(limit)

    def find_task(self, name: str) -> str:
        """The key of the task with this id or name."""
        task_id = name.strip().rstrip("/").rpartition("/")[2]
        keys = [row["task_key"] for row in self.records("tasks_with_id", task_id=task_id)]
        if len(keys) > 1:
            # Until a writer merges them, a lake may hold one task under both spellings of its project.
            keys = list({self.snapshot.project_ids.name_by_id(key): key for key in keys}.values())
            keys = [key for key in keys if self.is_in_location_of(key, name)] or keys
        if not keys:
            raise UsageError(f"No task in the lake is called {name!r}. `report spend-per-subtask` shows their ids.")
        if len(keys) > 1:
            raise UsageError(f"{name!r} could be {' or '.join(keys)}. Give the full name.")
        return str(keys[0])

    def is_in_location_of(self, task_key: str, name: str) -> bool:
        """Whether the key has the project and the location of that full name, under either spelling."""
        one, other = (
            self.snapshot.project_ids.name_by_id(each.strip().strip("/")).split("/")[:4] for each in (task_key, name)
        )
        return one == other

    def _fork(self) -> "Reader":
        database = self.database.cursor()
        database.connection.execute("set TimeZone = ?", [self.options.zone.key])
        return replace(self, database=database, runner=self.runner.fork(database.connection, _new_schema()))

    def _refuse_too_many_periods(self) -> None:
        seconds = self.row("calendar_span")["seconds"] or 0
        if seconds / PERIOD_LENGTHS[self.options.grain].total_seconds() > MAX_PERIODS:
            raise UsageError(
                f"The report would pass the limit of {MAX_PERIODS:,} periods. Give --since, or a longer --grain."
            )


def reader_of(
    database: Database,
    manifest: Manifest,
    options: Options,
    *,
    supposed: Terms | None = None,
    schema: str = STEPS_SCHEMA,
    following: Supplier | None = None,
) -> Reader:
    """With `following`, which then gives the lake's rows, it stores nothing, and its views can outlast the commit."""
    snapshot = Snapshot(database, manifest, options, supposed)
    options = options.in_lake_zone(parse_zone(snapshot.report_zone))
    database.connection.execute("set TimeZone = ?", [options.zone.key])
    purpose = Purpose.FOLLOWING if following else Purpose.READING
    reader = Reader(
        database, snapshot, options, Runner(database.connection, following or snapshot.rows_of, purpose, schema)
    )
    reader.runner.bind(**options.parameters(), checked_at=datetime.now(UTC), lake_tz=snapshot.zone)
    reader.runner.bind(root=options.root and reader.find_task(options.root))
    return reader


@contextmanager
def open_reader(storage: Storage, options: Options) -> Iterator[Reader]:
    manifest = read_manifest(storage)
    forget_erased_copies(storage, manifest)
    with _outdated_noticed(storage, manifest), connect(storage) as database:
        yield reader_of(database, manifest, options)


@contextmanager
def _outdated_noticed(storage: Storage, manifest: Manifest) -> Iterator[None]:
    try:
        with explained(storage):
            yield
    except TasklakeError as error:
        is_about_files = isinstance(error.__context__, duckdb.Error | OSError)
        if not is_about_files or set(manifest.files()) <= set(read_manifest(storage).files()):
            raise
        raise Outdated(f"Writers kept changing the lake while it was read. Try again. {error}") from error


def rereading(read: Callable[P, T]) -> Callable[P, T]:
    """Starts again on the latest commit if a writer has removed the files that were being read, as an erasure does."""

    @wraps(read)
    def run(*arguments: P.args, **keywords: P.kwargs) -> T:
        for _ in range(MOST_READINGS - 1):
            with suppress(Outdated):
                return read(*arguments, **keywords)
        return read(*arguments, **keywords)

    return run


def _new_schema() -> str:
    return f"{STEPS_SCHEMA}_{uuid.uuid4().hex[:8]}"


def _is_short(rows: duckdb.DuckDBPyRelation) -> bool:
    return bool(rows.limit(MOST_SORTED_ROWS + 1).count("*").fetchall()[0][0] <= MOST_SORTED_ROWS)
