"""The commands that share the figures: `terms`, `close`, `outputs`, `views` and `ddl`."""

import logging
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasklake.cli import options
from tasklake.errors import UsageError

if TYPE_CHECKING:
    from tasklake.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@options.lake
@click.option("--apply", is_flag=True, help="Make the lake's terms those of the settings, and price the lake again.")
def terms(lake: str | None, apply: bool) -> None:
    """Show the lake's prices, rules and budgets, and how the settings differ.

    The terms are all that decides a dollar, its month or who pays it. You write them in tasklake.toml, an export
    records them in the lake, and every reader uses the lake's. This shows what the settings would move for each
    month and payer. With --apply, a term that the settings leave out goes back to its default.
    """
    from tasklake.finance.terms_screen import apply_terms, show_terms
    from tasklake.render.tables import console_on

    storage, settings = options.opened(lake)

    (apply_terms if apply else show_terms)(console_on(sys.stdout), storage, settings.reading)


@click.command()
@click.argument("month")
@click.option(
    "--bill", metavar="FILE", help="Google's bill, from which the invoice for the tasks' usage is worked out."
)
@click.option("--invoice", metavar="AMOUNT", help='The amount that the charges are to add up to, as "1234.56 EUR".')
@click.option("--dry-run", is_flag=True, help="Show the charges that would be frozen, and write nothing.")
@click.option("--yes", is_flag=True, help="Close even if the invoice is over three times off what the usage suggests.")
@click.option("--allow-unpriced", is_flag=True, help="Close even if some spend has no rate. Its cost stays unknown.")
@click.option(
    "--allow-stale", is_flag=True, help="Close even if some location was last exported before the month's end."
)
@click.option("--reopen", is_flag=True, help="Undo the close of MONTH. Only the latest closed month can be reopened.")
@options.together(options.lake, options.tz, options.pricing, options.explain)
def close(
    lake: str | None,
    bill: str | None,
    invoice: str | None,
    dry_run: bool,
    yes: bool,
    allow_unpriced: bool,
    allow_stale: bool,
    reopen: bool,
    explain: bool,
    **flags: Any,
) -> int:
    """Freeze a month's charges so that they never change, and write the outputs.

    MONTH is written as 2026-11, or as last for the last month that has ended in the lake's zone. If something changes
    the month's cost later, it appears as a correction in the next month's charges.

    It goes by the lake's terms, and refuses if your settings or flags differ from them. The first close fixes the
    lake's time zone. Google bills by Pacific time, so first set tz = "America/Los_Angeles".
    """
    from tasklake.finance.charges import print_months_charges
    from tasklake.finance.months import Closing, close_month, reopen_month
    from tasklake.pricing.cells import parse_invoice
    from tasklake.render.tables import console_on
    from tasklake.reports.notes.closing import described, invoice_compared
    from tasklake.reports.options import parse_options

    if reopen and (invoice is not None or bill is not None or dry_run):
        raise UsageError("--reopen takes no --invoice, --bill or --dry-run. Reopen the month first, and then close it.")
    if invoice is not None and bill is not None:
        raise UsageError("--bill works out the invoice, and --invoice states it. Give one of them.")
    storage, settings = options.opened(lake)
    chosen = parse_options(settings.reading, **flags)
    if reopen:
        undone = reopen_month(storage, chosen)
        click.echo(f"Reopened {undone['month']}, which was closed at {described(undone)}. The table closes keeps that.")
        return _write_outputs(settings)
    given = Closing(None if invoice is None else parse_invoice(invoice), bill, allow_unpriced, allow_stale, yes)
    closed = close_month(storage, chosen, given, is_dry=dry_run)
    print_months_charges(console_on(sys.stdout), closed.charges)
    month, figures = closed.close["month"], f"in {closed.close['tz']}: {described(closed.close)}"
    if not closed.is_new:
        click.echo(f"{month} is already closed {figures}. Nothing was changed.")
    else:
        click.echo(f"Would close {month} {figures}. Nothing was written." if dry_run else f"Closed {month} {figures}.")
    if closed.close["invoice_currency"]:
        click.echo(invoice_compared(closed.close))
    options.print_notes(closed.notes, explain)
    return 0 if dry_run else _write_outputs(settings, closed_month=month)


@click.command()
@options.together(options.lake, options.tz, options.pricing)
def outputs(lake: str | None, **flags: Any) -> int:
    """Write the report files that tasklake.toml asks for.

    Each [[outputs]] table names a report and a path. Every export and every close writes them too. A file whose
    figures have not changed is left as it is.
    """
    from tasklake.reports.notes.subjects import on_terms
    from tasklake.reports.options import parse_options
    from tasklake.reports.reader import open_reader

    storage, settings = options.opened(lake)
    if not (settings.outputs or settings.dashboard):
        raise UsageError(
            "No outputs are declared. Add one to tasklake.toml:\n\n"
            '[[outputs]]\nreport = "charges"\npath = "out/charges.csv"'
        )
    status = _write_outputs(settings, **flags)
    with open_reader(storage, parse_options(settings.reading)) as reader:
        options.print_notes(on_terms(reader), is_explaining=False)
    return status


def _write_outputs(settings: "Settings", closed_month: str | None = None, **flags: Any) -> int:
    from tasklake.delivery.outputs import declared_outputs
    from tasklake.delivery.writing import write_outputs

    declared = declared_outputs(settings.outputs, settings.lake, settings.reading, settings.dashboard, **flags)
    errors = write_outputs(declared, settings.lake, settings.reading, closed_month) if declared else []
    for error in errors:
        log.error("Error: %s", error)
    return 1 if errors else 0


@click.command()
@click.option(
    "--output", "-o", type=Path, metavar="FILE", default="tasklake.duckdb", show_default=True, help="The file to write."
)
@options.together(options.lake, options.tz, options.pricing)
def views(lake: str | None, output: Path, **flags: Any) -> None:
    """Write a DuckDB file, to query the lake from other tools.

    The file has a view of each table and report, for the DuckDB shell, DBeaver or JupySQL. The views follow later
    exports and terms, so it takes no what-if. If you write the file again, the views and tables that you added to it
    are kept.
    """
    from tasklake.reports.options import parse_options
    from tasklake.warehouses.views_file import write_views_file

    storage, settings = options.opened(lake)
    version, notes = write_views_file(storage, parse_options(settings.reading, **flags), output.expanduser())
    options.print_notes(notes, is_explaining=False)
    if version.startswith("v1."):
        log.info("Wrote %s. Open it with DuckDB 1.4 or later; it follows later exports.", output)
    else:
        log.info("Wrote %s. It follows later exports.", output)
        log.info("It holds objects of yours, so it still needs DuckDB 2.0. For DuckDB 1.4, give a new --output.")


@click.command()
@click.argument("engine", type=click.Choice(("bigquery", "spark", "dbt"), case_sensitive=False))
@options.lake
@click.option(
    "--schema",
    "--dataset",
    metavar="[PROJECT.]NAME",
    default="tasklake",
    show_default=True,
    help="The schema, or BigQuery dataset, that holds the tables.",
)
def ddl(engine: str, lake: str | None, schema: str) -> None:
    """Print table definitions for BigQuery, Spark or dbt.

    They cover the lake's tables and each Parquet file of [[outputs]], with a description of every column. BigQuery gets
    external tables, Spark gets SQL statements, and dbt gets a sources.yml with tests of keys and of freshness.
    """
    from tasklake.delivery.outputs import declared_outputs
    from tasklake.settings import checked_settings
    from tasklake.warehouses import bigquery, dbt, spark
    from tasklake.warehouses.datasets import datasets, warn_of_missing_files

    if not re.fullmatch(r"([\w-]+\.)?\w+", schema, re.ASCII):
        raise UsageError(f"{schema!r} is not a name for a schema. Use letters, digits and _, after any PROJECT.")
    settings = checked_settings(lake=lake)
    found = datasets(settings.lake, declared_outputs(settings.outputs, settings.lake, settings.reading))
    warn_of_missing_files(found)
    if engine == "dbt":
        click.echo(dbt.definitions(found, schema, settings.reading.max_age_seconds), nl=False)
    else:
        click.echo((bigquery if engine == "bigquery" else spark).definitions(found, schema), nl=False)
