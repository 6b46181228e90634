"""A lake from Python: reports, tables and SQL as pandas frames."""

import logging
import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd

from tasklake.dates import Moment
from tasklake.delivery.extras import extras_of
from tasklake.delivery.settings_check import check_settings_file
from tasklake.errors import UsageError
from tasklake.graph.own import OwnGraph, name_of
from tasklake.graph.runner import Purpose
from tasklake.graph.sql_text import identifier
from tasklake.lake.damage import explained
from tasklake.lake.manifest import read_manifest
from tasklake.render.frames import frame_of
from tasklake.reports.catalog import find_report, public_tables
from tasklake.reports.notes import notes_of
from tasklake.reports.notes.note import Note, leading
from tasklake.reports.notes.terms import notes_on_terms
from tasklake.reports.options import Discounts, Several, parse_options, report_options
from tasklake.reports.own_views import OwnViews
from tasklake.reports.params import Params
from tasklake.reports.queries import mistakes_explained, user_query
from tasklake.reports.reader import Reader, new_reader, open_report
from tasklake.reports.views import define_public_views
from tasklake.settings import load_settings
from tasklake.storage.places import open_storage
from tasklake.text import printable

log = logging.getLogger(__name__)


class LakeOptions(TypedDict, total=False):
    tz: str | ZoneInfo | None
    prices: str | os.PathLike[str] | None
    default_model: Several
    output_share: float | Decimal | None
    discount: Discounts
    regional_premium: bool | None
    sql_dir: str | os.PathLike[str] | None


class Lake:
    """Each call reads the latest committed export, whole."""

    def __init__(self, path: str | os.PathLike[str] | None = None, **options: Unpack[LakeOptions]) -> None:
        check_settings_file()
        self._options = _checked(options)
        self._sql_dir: str | None = self._options.pop("sql_dir", None)
        self._storage = open_storage(load_settings().lake if path is None else path)
        with explained(self._storage):
            read_manifest(self._storage)
        self._views: OwnViews | None = None
        self._has_every_view = False
        self._told: list[Note] = []

    def __repr__(self) -> str:
        return f"tasklake.open({self._storage.url!r})"

    def report(
        self,
        name: str,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        month: str | None = None,
        tz: str | ZoneInfo | None = None,
        grain: str | None = None,
        root: str | int | None = None,
        agent: str | None = None,
        label: Several = None,
        by: Several = None,
        limit: int | None = None,
        param: Params = None,
        **own: Any,
    ) -> pd.DataFrame:
        """As `tasklake report`. The total and the warnings are logged, and are `frame.attrs["summary"]`.

        `frame.attrs["notes"]` has every note.

        The pricing flags, which make a what-if, and a report's own flags are keywords too.
        `param` gives the values for the $names of a file of `sql_dir`.
        """
        flags = dict(
            since=since, until=until, month=month, tz=tz, grain=grain, root=root, agent=agent, label=label,
            by=by, limit=limit, param=param, **own,
        )  # fmt: skip
        report = find_report(name, self._own_folder)
        options = report_options(
            report, **self._options | {key: each for key, each in flags.items() if each is not None}
        )
        extras = extras_of(report)
        with open_report(self._storage, report, options) as reader:
            extras.prepare(reader)
            frame = frame_of(reader.report(report, options.limit))
            notes = [*notes_of(reader, report), *extras.finish(reader)]
        frame.attrs["notes"] = [note.in_python() for note in notes]
        frame.attrs["summary"] = [note.in_python() for note in leading(notes)]
        for note in leading(notes):
            log.log(logging.WARNING if note.is_warning else logging.INFO, printable(note.in_python()))
        return frame

    def table(self, name: str) -> pd.DataFrame:
        """A table, a public view, or a file of `sql_dir`."""
        names = [*public_tables(), *OwnGraph(self._own_folder).own]
        if name_of(name) not in names:
            raise UsageError(f"There is no table called {name!r}. The tables are {', '.join(names)}.")
        return self.sql(f"from {identifier(name_of(name))}")

    def sql(self, query: str, params: Sequence[Any] | Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Run one query that reads. `params` fills its `?` or `$name` places."""
        views = self._current_views(query)
        with explained(self._storage), mistakes_explained(self._storage, views.hints(query), views.names):
            return frame_of(user_query(views.reader.database.connection, query, params))

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """An in-memory DuckDB with a view of each table and report. Getting it moves them to the latest export."""
        return self._current_views().reader.database.connection

    def close(self) -> None:
        if self._views:
            self._views.reader.database.connection.close()
        self._views, self._has_every_view = None, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _own_folder(self) -> str | None:
        return self._sql_dir or load_settings().sql_dir

    def _current_views(self, query: str | None = None) -> OwnViews:
        """Views take time to define, so a query gets only those that it names. A connection has all, and keeps them."""
        with explained(self._storage):
            views = self._views = self._views or self._new_views()
            has_moved = views.reader.follow(read_manifest(self._storage), parse_options(**self._options))
            wanted = None if self._has_every_view else query
            self._tell_of_terms(views.reader)
            if has_moved or not self._has_every_view:
                define_public_views(views.reader, wanted)
            views.define(wanted)
            self._has_every_view = wanted is None
        return views

    def _tell_of_terms(self, reader: Reader) -> None:
        """Once, for as long as it stays the same."""
        notes = list(notes_on_terms(reader))
        for note in notes if notes != self._told else ():
            log.warning(printable(note.in_python()))
        self._told = notes

    def _new_views(self) -> OwnViews:
        reader = new_reader(self._storage, parse_options(**self._options), Purpose.PUBLISHING)
        if staleness := reader.staleness():
            log.warning(staleness)
        return OwnViews(reader, self._own_folder)


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, with paths that outlast a change of folder."""
    for name in options.keys() - LakeOptions.__annotations__.keys():
        raise UsageError(f"tasklake.open takes no {name}. It takes {', '.join(LakeOptions.__annotations__)}.")
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: str(Path(given[name]).expanduser().absolute()) for name in ("prices", "sql_dir") if given.get(name)}
    if given:
        parse_options(**given)
    return given
