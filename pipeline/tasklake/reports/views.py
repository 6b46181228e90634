"""The public views: each table and report under its name, unfiltered, with its comments."""

import re
from contextlib import nullcontext

import duckdb

from tasklake.graph.models import GRAPH, Model
from tasklake.graph.sql_text import identifier, literal
from tasklake.lake.damage import damage_behind
from tasklake.reports.catalog import REPORTS, names_of, public_tables
from tasklake.reports.reader import Reader

PUBLIC_MACROS = ("is_in_range", "is_chosen", "period_of")
# A query with one of these may look at relations that it does not name.
_LOOKS_AT_CATALOG = re.compile(r"\b(show|describe|query|information_schema|(duckdb|pragma|pg|query|sqlite)_\w+)\b")
_LOOKS_AT_COMMENTS = re.compile(r"\b(information_schema|(duckdb|pg)_\w+|\w+_description)\b")


def define_public_views(reader: Reader, query: str | None = None, *, is_checked: bool = False) -> None:
    """Each report is `reports.NAME` too. Given a query, only what it can reach is defined, as each view takes time.

    `is_checked` has DuckDB work out the columns of these and all later views when they are made.
    """
    runner, connection = reader.runner, reader.database.connection
    words = set(re.findall(r"\w+", query.lower())) if query and not looks_at_catalog(query) else None
    models = [GRAPH[name] for name in (*public_tables(), *PUBLIC_MACROS)]
    models += [report.model for report in REPORTS.values() if report.is_view]
    taken = {runner.graph[name].view for name in runner.defined if name not in GRAPH}
    models = [each for each in models if each.view not in taken and (words is None or _is_named(each, words))]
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
