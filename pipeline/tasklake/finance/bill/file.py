"""Reading a bill's file once, into cells under the same names whatever its layout."""

import re
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tasklake.errors import UsageError
from tasklake.finance.bill.formats import FIELDS, Scan, find_fields, missing_columns, open_scan, repeated_heading
from tasklake.finance.bill.values import typed_rows
from tasklake.graph.sql_text import literal
from tasklake.reports.reader import Reader

MAX_ROWS = 3_000_000
MAX_BYTES = 8 * 2**30
# The console puts the period in the name of each download.
PERIOD = re.compile(r"(\d{4}-\d\d-\d\d)\D{1,9}(\d{4}-\d\d-\d\d)")


def bill_rows(reader: Reader) -> str:
    """A query for the typed rows. They come from a small Parquet copy, which goes when the reader's connection does."""
    connection, folder = reader.database.connection, tempfile.TemporaryDirectory(prefix="tasklake-")
    weakref.finalize(connection, folder.cleanup)
    path, copy = Path(reader.options.own["bill"]).expanduser(), Path(folder.name, "cells.parquet")
    with _faults_explained(path), tempfile.TemporaryDirectory(prefix="tasklake-") as scratch:
        if path.stat().st_size > MAX_BYTES:
            raise _too_large(path, f"{MAX_BYTES // 2**30} GB")
        scan = open_scan(connection, path, Path(scratch))
        _check_layout(path, scan)
        if _save(connection, scan, copy) > MAX_ROWS:
            raise _too_large(path, f"{MAX_ROWS:,} rows")
    cells = f"read_parquet({literal(str(copy))}, hive_partitioning = false)"
    period = PERIOD.search("\n".join([*map(" ".join, scan.rows_above), path.name]))
    return typed_rows(connection, cells, scan, period and (period[1], period[2]), reader.options.month)


@contextmanager
def _faults_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"The bill {path} can't be read: {error.strerror or error}. Check the path.") from None
    except duckdb.Error as error:
        raise UsageError(f"The bill {path} can't be read: {_cause(error)}. Download it again.") from None
    except ValueError as error:
        raise UsageError(f"The bill {path} can't be read: {error}.") from None


def _too_large(path: Path, limit: str) -> UsageError:
    return UsageError(
        f"{path} is past the limit of {limit} for a bill. Keep only the month, or only Vertex and Claude."
    )


def _check_layout(path: Path, scan: Scan) -> None:
    if missing := missing_columns(find_fields(scan.headings)):
        noun = "columns" if len(missing) > 1 else "column"
        raise UsageError(
            f"{path} is no bill in a known layout. It lacks the {noun} {'; '.join(missing)}. "
            "Give a Cost table, Reports grouped by SKU, or rows of the BigQuery billing export, with English headings."
        )
    if heading := repeated_heading(scan.headings):
        raise UsageError(f"{path} has the column {heading} twice. Remove one.")


def _save(connection: duckdb.DuckDBPyConnection, scan: Scan, copy: Path) -> int:
    """A column that the file lacks is NULL, and an empty cell is ''. A line above the header fills a whole column."""
    cells = dict.fromkeys(FIELDS, "null::varchar") | {
        field: literal(text) for field, text in _stated_above(scan).items()
    }
    cells |= {field: f"coalesce({scan.cells[at]}, '')" for field, at in find_fields(scan.headings).items()}
    # A footer's label may stand in any column.
    is_odd = f"trim({cells['sku']}) = '' or trim({cells['service']}) = ''"
    cells["whole_row"] = f"if({is_odd}, concat_ws('|', {', '.join(scan.cells)}), null)"
    columns = ", ".join(f"{cell} as {field}" for field, cell in cells.items())
    rows = f"select {columns} from {scan.source} limit {MAX_ROWS + 1}"
    return int(connection.execute(f"copy ({rows}) to {literal(str(copy))} (format parquet)").fetchall()[0][0])


def _stated_above(scan: Scan) -> dict[str, str]:
    pairs = [filled for row in scan.rows_above if len(filled := [cell for cell in row if cell]) > 1]
    # An unquoted decimal comma splits the value in two.
    stated = {field: ",".join(pairs[at][1:]) for field, at in find_fields(pair[0] for pair in pairs).items()}
    return {field: stated[field] for field in ("currency", "exchange_rate", "invoice_date") if field in stated}


def _cause(error: Exception) -> str:
    """DuckDB's reason, without the name of the scratch copy or advice on its own options."""
    text = str(error)
    if line := re.search(r"CSV Error on Line: (\d+)", text):
        fault = "has more cells than the header" if "Expected Number of Columns" in text else "is not valid CSV"
        return f"row {line[1]} below the header {fault}"
    return re.sub(r"^[\w ]+ Error: | ?(in file )?['\"]/\S*bill['\"]", "", text.split("\n")[0])[:200].rstrip(". ")
