"""`tasklake sql`."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.options import storage_of
from tasklake.errors import UsageError

log = logging.getLogger(__name__)

EXAMPLES = """Try: tasklake sql "select agent, sum(own_cost_usd) from task_facts group by 1"
"describe NAME" gives the columns of one, and "show tables" lists them all."""


@click.command()
@click.argument("query", required=False)
@click.option("--file", "-f", type=Path, metavar="FILE", help="Read the query from a file.")
@click.option("--param", metavar="NAME=VALUE", multiple=True, help="The value of $NAME in the query. Repeatable.")
@options.together(options.lake, options.output, options.limit, options.tz, options.pricing)
def sql(
    query: str | None,
    file: Path | None,
    param: tuple[str, ...],
    lake: str | None,
    format: str | None,
    output: Path | None,
    **flags: Any,
) -> None:
    """Run a DuckDB query over the tables and reports.

    Give the query as QUERY, in --file or on stdin. It may only read. A report is a view whose name has underscores,
    such as spend_per_subtask. With no query, it lists the relations to start from.
    """
    if not query and not file and sys.stdin.isatty():
        click.echo(_where_to_start())
        return
    from tasklake.graph.runner import Purpose
    from tasklake.render.destination import destination
    from tasklake.render.screens import print_query
    from tasklake.reports.notes.terms import notes_on_terms
    from tasklake.reports.options import parse_options
    from tasklake.reports.own_views import OwnViews
    from tasklake.reports.params import parse_params
    from tasklake.reports.queries import mistakes_explained, query_with_typed_values
    from tasklake.reports.reader import open_reader
    from tasklake.reports.views import define_public_views
    from tasklake.settings import load_settings

    settings, target, storage = parse_options(**flags), destination(format, output), storage_of(lake)
    text, values = _query_text(query, file), parse_params(param)
    with open_reader(storage, settings, Purpose.PUBLISHING) as reader:
        define_public_views(reader, text)
        own = OwnViews(reader, load_settings().sql_dir)
        own.define(text)
        if staleness := reader.staleness():
            log.info(staleness)
        options.print_notes(notes_on_terms(reader), is_explaining=False)
        with mistakes_explained(storage, own.hints(text), own.names):
            rows = query_with_typed_values(reader.database.connection, text, values)
            target.send(
                reader,
                lambda: rows if settings.limit is None else rows.limit(settings.limit),
                lambda console: print_query(console, rows, settings.limit),
            )


def _where_to_start() -> str:
    from tasklake.reports.catalog import FIRST_RELATIONS

    lines = [f"{name:<15} {text}" for name, text in FIRST_RELATIONS.items()]
    return "\n".join([*lines, "", EXAMPLES])


def _query_text(query: str | None, file: Path | None) -> str:
    if query and file:
        raise UsageError("Both a query and --file are given. Keep one.")
    if query and query.lower().endswith(".sql") and len(query.split()) == 1:
        file, query = Path(query), None
    if query and query != "-":
        return query
    try:
        return (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{file or 'stdin'} can't be read as UTF-8 text: {error}. Check the file.") from None
