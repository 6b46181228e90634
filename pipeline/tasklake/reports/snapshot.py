"""What a reader reads: one commit, under the lake's terms or a what-if. Until it has terms, the settings' apply."""

from functools import cached_property, partial

import msgspec

from tasklake.api.names import ProjectIds
from tasklake.dates import parse_zone
from tasklake.graph.models import GRAPH, Model, terms_behind
from tasklake.graph.runner import Row, records_of
from tasklake.graph.sql_text import constant
from tasklake.lake.database import Database
from tasklake.lake.draft import tried
from tasklake.lake.manifest import DataFile, Manifest
from tasklake.lake.projects import project_ids
from tasklake.lake.tables import build_under_terms
from tasklake.lake.upgrade import is_behind, upgraded
from tasklake.reports.options import Options
from tasklake.terms.resolved import names_projects, row_of
from tasklake.terms.stated import Terms, default_terms, differing, named_terms


class Snapshot:
    """Only the lake's own terms are read before they are needed, so a bad price file stops only what it prices.

    A what-if, or a lake of another release, has its tables made in a temporary folder, by the writer's own steps.
    """

    def __init__(self, database: Database, manifest: Manifest, options: Options, supposed: Terms | None = None) -> None:
        """`supposed` takes the place of all the terms."""
        self.committed, self.supposed = manifest, supposed
        self._database, self._flags, self._own = database, options.what_if, options.reading.terms
        self._upgraded = upgraded(database.storage, manifest) if is_behind(manifest) else None
        self.manifest = self._repriced = self._upgraded.manifest if self._upgraded else manifest
        self._repriced_tables: set[str] = set()
        self._runner = database.cursor().runner_over(self.manifest)
        rows = self._runner.connection.execute(f"from {self._runner.define('terms')} order by run_number desc limit 1")
        # The row of `terms` that is in force, if there is one.
        self.version: Row | None = next(iter(records_of(rows)), None)

    def rows_of(self, model: Model) -> str | None:
        if model.name == "current_terms" and self.other_row:
            values = (
                f"{constant(self.other_row.get(name), kind)} as {name}" for name, kind in GRAPH["terms"].types.items()
            )
            return f"select *, tz as lake_tz from (select {', '.join(values)})"
        return self._database.scan(model, self.files_of(model)) if model.kind in ("log", "table") else None

    def files_of(self, model: Model) -> list[DataFile]:
        """Of a table, or of a relation of the log."""
        if not self._is_outdated(model):
            return self.manifest.files_of(model)
        outdated = (each.name for each in GRAPH.in_order([model.name]) if self._is_outdated(each))
        if due := [name for name in outdated if name not in self._repriced_tables]:
            work = partial(build_under_terms, terms=self.other_row or {}, tables=due)
            self._repriced = tried(self._database.storage, self._repriced, self._database.folder, work)
            self._repriced_tables.update(due)
        return self._repriced.files_of(model)

    @property
    def is_as_stored(self) -> bool:
        return not self._upgraded and not self.other_row

    @cached_property
    def recorded(self) -> Terms | None:
        return self.version and msgspec.json.decode(self.version["stated"], type=Terms)

    @cached_property
    def closing_zone(self) -> str | None:
        """That of the closed months, if there are any."""
        return next((str(close["tz"]) for close in self._runner.records("standing_closes")), None)

    @cached_property
    def project_ids(self) -> ProjectIds:
        return project_ids(self._runner)

    @property
    def zone(self) -> str:
        """Of dated terms, budgets and closes."""
        terms = self.supposed or self.version
        return terms["tz"] if terms else self.closing_zone or self.report_zone

    @property
    def report_zone(self) -> str:
        """Of a report's dates, where --tz is not given."""
        return str(self.version["tz"] if self.version else parse_zone(self._own.tz or "UTC").key)

    @cached_property
    def what_if(self) -> Terms:
        """The terms to which the flags give another value than the lake."""
        flags = named_terms(self._flags)
        return {name: flags[name] for name in differing(self.recorded, flags)} if flags and self.recorded else {}

    @cached_property
    def terms(self) -> Terms:
        if self.supposed:
            return self.supposed
        if self.recorded:
            return self.recorded | self.what_if
        own = named_terms(self._own, with_prices=not self._flags.prices)
        return default_terms() | own | named_terms(self._flags) | {"tz": self.zone}

    @cached_property
    def other_row(self) -> Row | None:
        """What stands for the lake's row of `terms`. None where that is used."""
        return None if self.version and not self.what_if and not self.supposed else self.row_of(self.terms)

    def row_of(self, terms: Terms) -> Row:
        return row_of(terms, self.project_ids if names_projects(terms) else ProjectIds())

    def changed_columns(self, row: Row) -> set[str]:
        """Those in which a row of terms differs from the lake's."""
        stored = self.version or {}
        stored = stored and stored | {"output_share": f"{stored['output_share'].normalize():f}"}
        return {name for name, value in row.items() if stored.get(name) != value}

    def _is_outdated(self, model: Model) -> bool:
        """Whether it is a table whose files hold other figures than these terms give."""
        if model.name not in self.manifest.tables or model.name == "terms" or not (behind := terms_behind(model.name)):
            return False
        return bool(self.other_row and behind & self.changed_columns(self.other_row))
