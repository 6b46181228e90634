"""What `report reconcile` needs beside its SQL: its bill, and its look in a terminal."""

from pathlib import Path

from rich.console import Console

from tasklake.errors import UsageError
from tasklake.finance.bill.faults import refuse_faults
from tasklake.finance.bill.file import bill_rows
from tasklake.graph.runner import Row, records_of
from tasklake.render.cells import readable
from tasklake.render.tables import print_table
from tasklake.reports.catalog import Report
from tasklake.reports.reader import Reader

# One table of all these would not fit a terminal.
TOKENS = {
    "billed tokens": "billed_tokens",
    "metered": "metered_tokens",
    "estimated": "estimated_tokens",
    "billed rate": "effective_rate",
}
DOLLARS = {
    "billed": "billed_usd",
    "cost": "cost_usd",
    "difference": "difference_usd",
    "quantity": "quantity_difference_usd",
    "rate": "rate_difference_usd",
}


def read_bill(reader: Reader) -> None:
    _check_options(reader)
    reader.runner.supply("bill_rows", bill_rows(reader))
    refuse_faults(reader)


def _check_options(reader: Reader) -> None:
    options = reader.options
    if options.is_filtered:
        raise UsageError("A bill does not tell tasks apart, so reconcile takes no --root, --agent or --label.")
    if target := options.own.get("write_prices"):
        for flag, name in (
            ("--bill", options.own["bill"]),
            ("`prices`", options.what_if.prices or options.settings.prices),
        ):
            if name and Path(name).expanduser().resolve() == Path(target).expanduser().resolve():
                raise UsageError(f"--write-prices would replace {name}, which {flag} reads. Give it another file.")


def print_comparison(console: Console, reader: Reader, report: Report, limit: int | None) -> None:
    rows = records_of(reader.report(report, limit))
    _print_columns(console, [row for row in rows if row["token_kind"] != "other"], TOKENS)
    console.print()
    _print_columns(console, rows, DOLLARS)


def _print_columns(console: Console, rows: list[Row], columns: dict[str, str]) -> None:
    cells = [
        [
            readable("model", row["model"] or row["sku"] or "(no model)"),
            row["token_kind"].removesuffix("_input"),
            *(readable(column, row[column]) for column in columns.values()),
        ]
        for row in rows
    ]
    print_table(console, ["model or SKU", "kind", *columns], cells, [False, False, *[True] * len(columns)])
