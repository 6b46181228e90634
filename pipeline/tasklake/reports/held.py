"""A DuckDB connection that a user holds for a long time, with every view."""

from pathlib import Path

from tasklake.graph.models import GRAPH, Model
from tasklake.graph.own import OwnGraph
from tasklake.graph.runner import STEPS_SCHEMA
from tasklake.graph.sql_text import literal
from tasklake.lake.database import connect
from tasklake.lake.manifest import Manifest, forget_erased_copies, read_manifest
from tasklake.reports.catalog import names_of
from tasklake.reports.options import Options
from tasklake.reports.reader import reader_of
from tasklake.reports.snapshot import Snapshot
from tasklake.reports.views import OwnViews, define_public_views
from tasklake.storage.base import Storage

FILES = "tasklake_files"


class _Files:
    """Those of one commit, until a writer removes them, and then those of the latest.

    DuckDB keeps this alive, so it must not refer to the user's connection, or neither would ever be freed.
    """

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def take(self, manifest: Manifest, options: Options) -> None:
        forget_erased_copies(self._storage, manifest)
        # In a database of its own, as the user's may be in the middle of planning a query.
        self._database, self._options = connect(self._storage), options
        self.snapshot = Snapshot(self._database, manifest, options)

    def of(self, name: str) -> list[str]:
        latest = read_manifest(self._storage)
        kept = {file.path for file in latest.files()} | {old.path for old in latest.superseded}
        if any(file.path not in kept for file in self.snapshot.committed.files()):
            self.take(latest, self._options)
        return self._database.locate(file.path for file in self.snapshot.files_of(GRAPH[name]))


class HeldConnection:
    """Its views outlast the files of a commit: they ask a function for them, whenever DuckDB plans a query."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._files = storage, _Files(storage)
        self._database = connect(storage)
        self._database.connection.create_function(FILES, self._files.of, ["varchar"], "varchar[]")
        self._sources: object = None
        self._own_names: list[str] = []

    def move_to_latest(self, options: Options) -> OwnViews:
        """The views are defined again if the lake, the settings or the user's files have changed."""
        manifest, graph = read_manifest(self._storage), OwnGraph(options.reading.sql_dir)
        prices = (Path(each).expanduser() for each in (options.reading.terms.prices, options.what_if.prices) if each)
        edits = [file.stat().st_mtime_ns for file in prices if file.is_file()]
        if (sources := (manifest, options.reading, graph.texts, graph.left_out, edits)) != self._sources:
            connection = self._database.connection
            self._files.take(manifest, options)
            drops = [f"drop view if exists {name};" for name in self._own_names]
            connection.execute(f"{''.join(drops)} drop schema if exists {STEPS_SCHEMA} cascade")
            reader = reader_of(self._database, manifest, options, following=self._rows_of)
            connection.execute("set global TimeZone = ?", [reader.options.zone.key])  # For the user's own cursors.
            define_public_views(reader)
            self._views = OwnViews(reader, graph)
            self._views.define()
            self._sources, self._own_names = sources, [name for file in graph.own.values() for name in names_of(file)]
        return self._views

    def close(self) -> None:
        self._database.connection.close()

    def _rows_of(self, model: Model) -> str | None:
        if model.kind in ("log", "table") and self._files.snapshot.files_of(model):
            return self._database.scan(model, f"{FILES}({literal(model.name)})")
        return self._files.snapshot.rows_of(model)
