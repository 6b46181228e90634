"""Commands that answer questions."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasklake.cli import options
from tasklake.errors import UsageError
from tasklake.text import printable

if TYPE_CHECKING:
    from tasklake.lake.storage import Storage

log = logging.getLogger(__name__)


def storage_of(lake: str | None) -> "Storage":
    from tasklake.lake.storage import open_storage
    from tasklake.settings import load_settings

    return open_storage(load_settings(lake=lake).lake)


@click.command()
@click.argument("name", required=False)
@options.together(options.lake, options.output, options.filters, options.limit, options.pricing)
def report(name: str | None, lake: str | None, format: str | None, output: Path | None, **flags: Any) -> None:
    """Show a report. With no NAME, list them."""
    from tasklake.reports.catalog import REPORTS, find_report

    if name is None:
        click.echo("\n".join(f"{each.name:<19}{each.question}" for each in REPORTS.values()))
        return
    from tasklake.cli.results import destination
    from tasklake.output.screens import print_report
    from tasklake.reports.notes import notes_on
    from tasklake.reports.options import parse_options
    from tasklake.reports.reader import check_fit, open_reader

    chosen, settings, target = find_report(name), parse_options(**flags), destination(format, output)
    check_fit(chosen, settings)
    with open_reader(storage_of(lake), settings) as reader:
        notes = notes_on(reader, chosen)
        target.send(
            reader,
            lambda: reader.report(chosen, settings.limit),
            lambda console: print_report(console, reader, chosen, settings.limit),
            [f"{chosen.name}: {settings.describe()}.", *notes],
        )
    for note in notes:
        log.info(printable(note))


@click.command()
@click.argument("query", required=False)
@click.option("--file", "-f", type=Path, metavar="FILE", help="Read the query from a file.")
@options.together(options.lake, options.output, options.limit, options.tz, options.pricing)
def sql(
    query: str | None, file: Path | None, lake: str | None, format: str | None, output: Path | None, **flags: Any
) -> None:
    """Run a DuckDB query over the tables and reports.

    The query comes from the argument, --file or stdin. Reports are named with underscores: spend_per_subtask.
    """
    from tasklake.cli.results import destination
    from tasklake.output.screens import print_query
    from tasklake.reports.options import parse_options
    from tasklake.reports.queries import mistakes_explained, user_query
    from tasklake.reports.reader import open_reader

    settings, target, storage = parse_options(**flags), destination(format, output), storage_of(lake)
    text = _query_text(query, file)
    with open_reader(storage, settings) as reader:
        reader.views.define_everything()
        with mistakes_explained(storage.url):
            rows = user_query(reader.database.connection, text)
            target.send(
                reader,
                lambda: rows if settings.limit is None else rows.limit(settings.limit),
                lambda console: print_query(console, rows, settings.limit),
            )


def _query_text(query: str | None, file: Path | None) -> str:
    if query and file:
        raise UsageError("Both a query and --file are given. Keep one.")
    if query and query.lower().endswith(".sql") and len(query.split()) == 1:
        file, query = Path(query), None
    if query and query != "-":
        return query
    if not file and not query and sys.stdin.isatty():
        raise UsageError('No query. Try: tasklake sql "select status, count(*) from tasks group by status"')
    try:
        return (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{file or 'stdin'} can't be read as UTF-8 text: {error}. Check the file.") from None


@click.command()
@click.option("--output", "-o", type=Path, metavar="FILE", default="dashboard.html", show_default=True)
@options.together(options.lake, options.filters, options.pricing)
def dashboard(lake: str | None, output: Path, **flags: Any) -> None:
    """Write one HTML page that works offline and can be mailed."""
    from tasklake.dashboard.page import write_dashboard
    from tasklake.reports.options import parse_options

    write_dashboard(storage_of(lake), parse_options(**flags), output.expanduser())
    log.info("Wrote %s.", output)


@click.command()
@click.option("--output", "-o", type=Path, metavar="FILE", default="tasklake.duckdb", show_default=True)
@options.together(options.lake, options.tz, options.pricing)
def views(lake: str | None, output: Path, **flags: Any) -> None:
    """Write a DuckDB file of views, for the DuckDB shell, DBeaver or JupySQL."""
    from tasklake.reports.options import parse_options
    from tasklake.reports.views_file import write_views_file

    write_views_file(storage_of(lake), parse_options(**flags), output.expanduser())
    log.info("Wrote %s. Open it with any DuckDB client; it follows later exports.", output)


COMMANDS = (report, sql, dashboard, views)
