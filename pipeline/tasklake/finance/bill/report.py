"""What `report reconcile` needs beside its SQL: its bill, the refusal of a wrong one, and its look in a terminal."""

import re
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from tasklake.errors import UsageError
from tasklake.finance.bill.file import bill_rows
from tasklake.finance.bill.values import SHORTENED
from tasklake.graph.runner import Row, records_of
from tasklake.render.cells import readable
from tasklake.render.tables import print_table
from tasklake.reports.catalog import Report
from tasklake.reports.reader import Reader
from tasklake.text import some_of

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


def read_bill(reader: Reader) -> Reader:
    _check_options(reader)
    refuse_faults(reader := reader.with_rows("bill_rows", bill_rows(reader)))
    return reader


def _check_options(reader: Reader) -> None:
    options = reader.options
    if options.is_filtered:
        raise UsageError("A bill does not tell tasks apart, so reconcile takes no --root, --agent or --label.")
    if target := options.own.get("write_prices"):
        for flag, name in (
            ("--bill", options.own["bill"]),
            ("`prices`", options.what_if.prices or options.reading.terms.prices),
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
            readable(
                "model", row["model"] or row["sku"] or (f"project {row['project']}" if row["project"] else "(no model)")
            ),
            row["token_kind"].removesuffix("_input"),
            *(readable(column, row[column]) for column in columns.values()),
        ]
        for row in rows
    ]
    print_table(console, ["model or SKU", "kind", *columns], cells, [False, False, *[True] * len(columns)])


def refuse_faults(reader: Reader) -> None:
    for reason in _reasons(reader.row("bill_faults"), f"{reader.options.month:%Y-%m}"):
        raise UsageError(f"{reader.options.own['bill']} {reason}")


def _reasons(faults: Row, month: str) -> Iterator[str]:
    if faults["is_empty"]:
        yield "has no lines below its header. Download it again, with the month's costs."
    if unread := faults["unread_number"]:
        line = ": ".join(filter(None, (unread["service"], unread["sku"])))[:200]
        yield f'has {_described(unread)} for "{line}". Correct the cell, or download the bill again.'
    if (currency := faults["unconverted_currency"]) is not None:
        name = "another currency than dollars" if "\ufffd" in currency else currency[:40] or "an unknown currency"
        yield f"is in {name} and gives no exchange rate. Use a Cost table or the BigQuery export, which give one."
    if text := faults["unread_date"]:
        yield f'has "{text[:40]}" where a date should be. Write dates as 2026-11-30.'
    if faults["summed_from"]:
        yield (
            f"sums its lines from {faults['summed_from']} to {faults['summed_to']}, so it can't be split by month. "
            "Download one month, or group it by month."
        )
    if months := faults["other_months"]:
        names = some_of(f"{each:%Y-%m}" for each in months)
        yield f"is a bill for {names}, not {month}. Give that month's bill, or another --month."
    if projects := faults["undecided_projects"]:
        yield (
            f"names the projects {some_of(projects)}, but the lake spells {some_of(faults['unseen_projects'])} "
            "another way. Say which is meant with --bill-project."
        )


def _described(unread: Row) -> str:
    if not (cell := unread["cell"][:40]):
        return "no cost"
    if SHORTENED.fullmatch(cell):
        return f'"{cell}", a number whose last digits a spreadsheet has dropped,'
    if re.fullmatch(r"-?[1-9](,?\d){15,}(\.\d*)?", cell):
        return f'"{cell}", which is past the limit of 15 digits before the point,'
    if unread["is_ambiguous"]:
        return f'"{cell}", whose comma or point could mark either decimals or thousands,'
    return f'"{cell}", which is not a number as the others are written,'
