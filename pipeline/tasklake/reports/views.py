"""The public views: each table, report and file of `sql_dir` under its name, with its comments."""

import logging
import re
from contextlib import nullcontext

import duckdb

from tasklake.errors import TasklakeError
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.own import OwnFile, OwnGraph
from tasklake.graph.sql_text import identifier, literal
from tasklake.lake.database import damage_behind
from tasklake.reports.catalog import REPORTS, names_of, public_tables
from tasklake.reports.own_reports import define_own
from tasklake.reports.queries import mistakes_explained
from tasklake.reports.reader import Reader, reader_of

log = logging.getLogger(__name__)

PUBLIC_MACROS = ("is_in_range", "is_chosen", "period_of")
# A query with one of these may look at relations that it does not name.
_LOOKS_AT_CATALOG = re.compile(r"\b(show|describe|query|information_schema|(duckdb|pragma|pg|query|sqlite)_\w+)\b")
_ALIAS = re.compile(r"\bas[ \t]+(?!select\b|from\b)\w+(?=\s*(,|from\b))")
_LOOKS_AT_COMMENTS = re.compile(r"\b(information_schema|(duckdb|pg)_\w+|\w+_description)\b")


def define_public_views(reader: Reader, query: str | None = None, *, is_checked: bool = False) -> None:
    """Each report is `reports.NAME` too. Given a query, only what it can reach is defined, as each view takes time.

    `is_checked` has DuckDB work out the columns of these and all later views when they are made.
    """
    runner, connection = reader.runner, reader.database.connection
    # The name of a column is no reason to work out a report.
    words = set(re.findall(r"\w+", _ALIAS.sub("", query.lower()))) if query and not looks_at_catalog(query) else None
    models = [GRAPH[name] for name in (*public_tables(), *PUBLIC_MACROS)]
    models += [report.model for report in REPORTS.values() if report.is_view]
    models = [each for each in models if words is None or _is_named(each, words)]
    for model in GRAPH.in_order([each.name for each in models], lambda model: model.name in reader.manifest.tables):
        if model.name in reader.manifest.tables:
            _define_table(reader, model.name)
    connection.execute("create schema if not exists reports")
    for model in models:
        runner.define(model.name)
    has_comments = not query or bool(_LOOKS_AT_COMMENTS.search(query.lower()))
    with runner.outlined() if has_comments else nullcontext():
        if is_checked:
            runner.view_options = ""
        for model in models:
            runner.publish(model.name, names_of(model))
            if has_comments and model.kind != "macro" and names_of(model):
                _comment(connection, model)


def _is_named(model: Model, words: set[str]) -> bool:
    return any(words.issuperset(re.findall(r"\w+", name.removeprefix("main."))) for name in names_of(model))


def looks_at_catalog(query: str) -> bool:
    return bool(_LOOKS_AT_CATALOG.search(query.lower()))


def failing_query(name: str, message: str) -> str:
    """Has the relation's columns, so that views over it can be defined, and fails whatever reads it."""
    return f"from ({GRAPH[name].empty_query.removesuffix(' where false')}) where error({literal(message)})"


def _define_table(reader: Reader, name: str) -> None:
    try:
        reader.runner.define(name)
    except duckdb.Error as error:
        if not (damage := damage_behind(reader.database.storage, error)):
            raise
        reader.runner.supply(name, failing_query(name, damage))


def _comment(connection: duckdb.DuckDBPyConnection, model: Model) -> None:
    comments = {}
    for name in names_of(model):
        comments[f"view {name}"] = model.declared.question or f"One row per {model.declared.one_row_per}."
        comments |= {
            f"column {name}.{identifier(each)}": model.comment_on(each)
            for each in connection.sql(f"from {name}").columns
        }
    connection.execute(";".join(f"comment on {subject} is {literal(text)}" for subject, text in comments.items()))


class OwnViews:
    def __init__(self, reader: Reader, graph: OwnGraph) -> None:
        """A file that is broken fails whatever reads it, and nothing else."""
        self.reader = reader
        # Why each broken file, by its name, is broken.
        self.faults: dict[str, str] = {}
        self._graph = graph
        self._told: set[str] = set()

    def define(self, query: str | None = None) -> None:
        """Given a query, only what it can reach is defined."""
        wanted = None if query is None or looks_at_catalog(query) else query
        for name, reason in self._graph.left_out.items():
            if reason not in self._told and (wanted is None or not name or _names(wanted, {name})):
                self._told.add(reason)
                log.warning(reason)
        for file in self._graph.own.values():
            if file.name not in self.reader.runner.defined and (wanted is None or _names(wanted, file.spellings)):
                self._define(file)

    @property
    def names(self) -> list[str]:
        return list(self._graph.own)

    def hints(self, query: str) -> list[str]:
        """What to add to the message of a query that failed."""
        own = self._graph.own
        faults = [fault for name, fault in self.faults.items() if _names(query, own[name].spellings)]
        return [f"In {self._graph.own_folder}: {', '.join(own)}", *dict.fromkeys(faults)] if own else []

    def _define(self, file: OwnFile) -> None:
        connection, view = self.reader.database.connection, identifier(file.view)
        try:
            define_own(self.reader.runner, self.reader.database.storage, file)
            self.faults.pop(file.view, None)
        except (TasklakeError, duckdb.Error) as error:
            self.faults[file.view] = str(error)
            for name in names_of(file):
                connection.execute(
                    f"create or replace view {name} as select 0 as broken where error({literal(str(error))})"
                )
        connection.execute(f"comment on view {view} is {literal(file.declared.question)}")


def _names(query: str, names: set[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", query.lower()) for name in names)


def for_query(reader: Reader, query: str) -> OwnViews:
    """Define what the query can reach. A report is then worked out as `tasklake report` does it.

    A query that looks at the catalog needs every view, and so gets views that store nothing.
    """
    if looks_at_catalog(query):
        reader = reader_of(reader.database, reader.manifest, reader.options, following=reader.snapshot.rows_of)
    with mistakes_explained(reader.database.storage):
        define_public_views(reader, query)
    views = OwnViews(reader, OwnGraph(reader.options.reading.sql_dir))
    views.define(query)
    return views
