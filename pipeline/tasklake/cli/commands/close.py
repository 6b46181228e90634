"""`tasklake close`."""

from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.options import storage_of
from tasklake.errors import UsageError


@click.command()
@click.argument("month")
@click.option("--invoice", metavar="AMOUNT", help='The amount that the charges are to add up to, as "1234.56 EUR".')
@click.option("--allow-unpriced", is_flag=True, help="Close even if some spend has no rate. Its cost stays unknown.")
@click.option(
    "--allow-stale", is_flag=True, help="Close even if some location was last exported before the month's end."
)
@click.option("--reopen", is_flag=True, help="Undo the close of MONTH. Only the latest closed month can be reopened.")
@options.together(options.lake, options.tz, options.pricing, options.explain)
def close(
    lake: str | None,
    invoice: str | None,
    allow_unpriced: bool,
    allow_stale: bool,
    reopen: bool,
    explain: bool,
    **flags: Any,
) -> None:
    """Freeze a month's statement and charges, so that they never change.

    MONTH is written as 2026-11, or as last. If something changes the month's cost later, it appears as an adjustment
    on the next open month's statement. See `tasklake report charges` and `tasklake report statement`.

    It goes by the lake's terms, and refuses if your settings or flags differ from them. The first close fixes the
    lake's time zone. Google bills by Pacific time, so first set tz = "America/Los_Angeles".
    """
    from tasklake.finance.invoices import parse_invoice
    from tasklake.finance.months import close_month, reopen_month
    from tasklake.reports.notes.closing import described, invoice_compared
    from tasklake.reports.options import parse_options

    if reopen and invoice is not None:
        raise UsageError("--reopen takes no --invoice. Reopen the month first, and then close it with its invoice.")
    storage, settings = storage_of(lake), parse_options(**flags)
    if reopen:
        undone = reopen_month(storage, settings)
        click.echo(f"Reopened {undone['month']}, which was closed at {described(undone)}. The table closes keeps that.")
        return
    closed = close_month(
        storage,
        settings,
        allow_unpriced=allow_unpriced,
        allow_stale=allow_stale,
        invoice=None if invoice is None else parse_invoice(invoice),
    )
    month, figures = closed.close["month"], f"in {closed.close['tz']}: {described(closed.close)}"
    click.echo(
        f"Closed {month} {figures}." if closed.is_new else f"{month} is already closed {figures}. Nothing was changed."
    )
    if closed.close["invoice_currency"]:
        click.echo(invoice_compared(closed.close))
    options.print_notes(closed.notes, explain)
