"""The terms that one reader goes by: the lake's, under any what-if. Until a lake has terms, they are the settings'."""

from functools import cached_property
from pathlib import Path

import msgspec

from tasklake.api.names import ProjectIds
from tasklake.dates import parse_zone
from tasklake.graph.runner import Row, Runner, records_of
from tasklake.lake.build.terms import terms_behind
from tasklake.lake.projects import project_ids
from tasklake.reports.options import Options
from tasklake.terms.resolved import names_projects, row_of
from tasklake.terms.stated import Terms, default_terms, differing, named_terms


class TermsInUse:
    """Nothing but the lake's own row is read until it is needed, so a bad price file stops only what it prices."""

    def __init__(self, runner: Runner, options: Options, supposed: Terms | None = None) -> None:
        """`supposed` takes the place of all the terms."""
        self._runner, self._options, self.supposed = runner, options, supposed
        self._sources = _sources_of(options)
        rows = runner.defined_relation("terms").order("run_number desc").limit(1)
        # The row of `terms` that is in force, if there is one.
        self.version: Row | None = next(iter(records_of(rows)), None)

    def follow_from(self, options: Options) -> bool:
        """Whether these are the same settings and flags, and no price file of theirs has been edited since."""
        return _sources_of(options) == self._sources

    @cached_property
    def recorded(self) -> Terms | None:
        return self.version and msgspec.json.decode(self.version["stated"], type=Terms)

    @cached_property
    def closing_zone(self) -> str | None:
        """That of the closed months, if there are any."""
        return next((str(close["tz"]) for close in self._runner.records("standing_closes")), None)

    @property
    def zone(self) -> str:
        """Of dated terms, budgets and closes."""
        terms = self.supposed or self.version
        return terms["tz"] if terms else self.closing_zone or self.report_zone

    @property
    def report_zone(self) -> str:
        """Of a report's dates, where --tz is not given."""
        return str(self.version["tz"] if self.version else parse_zone(self._options.settings.tz or "UTC").key)

    @cached_property
    def what_if(self) -> Terms:
        """The terms to which the flags give another value than the lake."""
        flags = named_terms(self._options.what_if)
        return {name: flags[name] for name in differing(self.recorded, flags)} if self.recorded else {}

    @cached_property
    def used(self) -> Terms:
        if self.supposed:
            return self.supposed
        if self.recorded:
            return self.recorded | self.what_if
        own = named_terms(self._options.settings, with_prices=not self._options.what_if.prices)
        return default_terms() | own | named_terms(self._options.what_if) | {"tz": self.zone}

    @cached_property
    def other_row(self) -> Row | None:
        """What stands for the lake's row of `terms`. None where that is used."""
        return None if self.are_the_lakes else self.row_of(self.used)

    @property
    def are_the_lakes(self) -> bool:
        return bool(self.version and not self.what_if and not self.supposed)

    def row_of(self, terms: Terms) -> Row:
        return row_of(terms, project_ids(self._runner) if names_projects(terms) else ProjectIds())

    def changed_columns(self, row: Row) -> set[str]:
        """Those in which a row of terms differs from the lake's."""
        stored = self.version or {}
        stored = stored and stored | {"output_share": f"{stored['output_share'].normalize():f}"}
        return {name for name, value in row.items() if stored.get(name) != value}

    def outdates(self, table: str) -> bool:
        """Whether the table's files hold other figures than these terms give."""
        if self.are_the_lakes or not (behind := terms_behind(table)):
            return False
        return bool(self.other_row and behind & self.changed_columns(self.other_row))


def _sources_of(options: Options) -> list[object]:
    both = (options.settings, options.what_if)
    files = (Path(each.prices).expanduser() for each in both if each.prices)
    return [*both, *(file.stat().st_mtime_ns for file in files if file.is_file())]
