"""Opening a bill in each format, as a DuckDB scan with an expression for each of its columns.

Users choose and reorder the columns, so only their names count.
"""

import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import duckdb

from tasklake.graph.sql_text import identifier, literal
from tasklake.pricing.sheets import find_header, open_text

# Each field's names in the Cost table, Reports and the BigQuery export, the most exact first. See `plain_name`.
FIELDS = {
    "service": ("servicedescription", "servicename", "service"),
    "sku": ("skudescription", "skuname", "sku"),
    "project_id": ("projectid", "project"),
    "project_number": ("projectnumber",),
    "project_name": ("projectname",),
    "cost_type": ("costtype",),
    "credit_type": ("credittype",),
    "started_at": ("usagestarttime",),
    "started_on": ("usagestartdate", "usagedate", "date", "day"),
    "ended_on": ("usageenddate",),
    "usage_month": ("month",),
    "invoice_month": ("invoicemonth",),
    "amount": ("usageamount",),
    "unit": ("usageunit",),
    "cost": ("unroundedcost", "cost", "usagecost"),
    "list_cost": ("listcost",),
    "negotiated": ("negotiatedsavings",),
    "programs": ("savingsprograms", "savingsprogrammes", "discounts"),
    "other_savings": ("othersavings", "promotionsandothers", "promotionsandother"),
    "credits": ("credits", "creditsamount", "creditamount", "totalcredits"),
    "subtotal": ("unroundedsubtotal", "subtotal"),
    "currency": ("currency",),
    "exchange_rate": ("currencyconversionrate", "currencyexchangerate"),
    "invoice_date": ("invoicedate",),
}
REQUIRED = {
    "Service description (or service.description)": {"service"},
    "SKU description (or sku.description)": {"sku"},
    "Cost (or Unrounded Cost, or List cost)": {"cost", "list_cost"},
}
SIGN = re.compile(r"\(([^()]*)\)\s*$")
MOST_ROWS_ABOVE_HEADER = 100
# BigQuery leaves empty fields out of its JSON, so the rows that DuckDB samples may not show these.
OPTIONAL_IN_JSON = (("project", "id"), ("project", "number"), ("usage", "amount"), ("usage", "unit"))


def plain_name(heading: str) -> str:
    """'Unrounded Cost ($)' is 'unroundedcost', and 'usage.amount' is 'usageamount'."""
    return re.sub(r"[^a-z0-9]", "", SIGN.sub("", heading).lower())


def find_fields(headings: Iterable[str]) -> dict[str, int]:
    """The position of each field that the headings hold."""
    names = [plain_name(heading) for heading in headings]
    found = {field: [names.index(name) for name in known if name in names] for field, known in FIELDS.items()}
    return {field: positions[0] for field, positions in found.items() if positions}


def repeated_heading(headings: list[str]) -> str | None:
    """A heading in use that stands twice, so that either column could be meant."""
    names = [plain_name(heading) for heading in headings]
    return next((headings[at] for at in find_fields(headings).values() if names.count(names[at]) > 1), None)


def missing_columns(fields: Iterable[str]) -> list[str]:
    return [heading for heading, choices in REQUIRED.items() if choices.isdisjoint(fields)]


def currency_sign(headings: list[str]) -> str | None:
    """What stands in brackets after the cost's heading."""
    fields = find_fields(headings)
    match = SIGN.search(headings[fields.get("cost", fields.get("list_cost", 0))])
    return match[1].strip() if match else None


@dataclass
class Scan:
    source: str
    headings: list[str]
    cells: list[str]
    rows_above: list[list[str]] = field(default_factory=list)
    separator: str | None = None


def open_scan(connection: duckdb.DuckDBPyConnection, path: Path, scratch: Path) -> Scan:
    """The format is told by the file's content, whatever its name."""
    with path.open("rb") as stream:
        if stream.read(4) == b"PAR1":
            return _parquet(connection, _linked(path, scratch))
    with open_text(path) as text:
        is_json = text.read(4096).lstrip().startswith(("{", "["))
        text.seek(0)
        if not is_json:
            return _csv(text, scratch)
        return _json(connection, _linked(path, scratch) if text.encoding == "utf-8" else _rest_as_utf8(text, scratch))


def _linked(path: Path, scratch: Path) -> str:
    """Under a plain name: DuckDB would take brackets and stars in the user's for a pattern."""
    (scratch / "bill").symlink_to(path.resolve())
    return literal(str(scratch / "bill"))


def _rest_as_utf8(text: TextIO, scratch: Path) -> str:
    with (scratch / "bill").open("w", encoding="utf-8", newline="") as copy:
        shutil.copyfileobj(text, copy)
    return literal(str(scratch / "bill"))


def _csv(text: TextIO, scratch: Path) -> Scan:
    header = find_header(text, lambda row: len(missing_columns(find_fields(row))), MOST_ROWS_ABOVE_HEADER)
    separator, headings = header.separator, header.headings
    if missing_columns(find_fields(headings)):
        return Scan("", headings, [])
    names = [f"column{number}" for number in range(len(headings))]
    source = (
        f"read_csv({_rest_as_utf8(text, scratch)}, columns = {dict.fromkeys(names, 'varchar')}, auto_detect = false, "
        f"header = false, delim = {literal(separator)}, quote = '\"', escape = '\"', null_padding = true, "
        "parallel = false, hive_partitioning = false)"
    )
    return Scan(source, headings, names, header.rows_above, separator)


def _parquet(connection: duckdb.DuckDBPyConnection, file: str) -> Scan:
    source = f"read_parquet({file}, hive_partitioning = false)"
    return _nested(source, list(_leaves(connection.sql(f"from {source}"))))


def _json(connection: duckdb.DuckDBPyConnection, file: str) -> Scan:
    """Only names are detected. A type guessed from the first rows could round or refuse a later value."""
    sample = connection.sql(f"from read_json({file}, sample_size = 2000, maximum_depth = 3)")
    paths = list(_leaves(sample))
    if ("sku", "description") in paths:
        texts = {name for name, kind in zip(sample.columns, sample.types, strict=True) if str(kind) == "VARCHAR"}
        paths += [path for path in OPTIONAL_IN_JSON if path[0] not in texts]
    paths = [paths[at] for at in find_fields(".".join(path) for path in paths).values()]
    types = ", ".join(f"{literal(top)}: {literal(_as_text(top, paths))}" for top in {path[0] for path in paths})
    return _nested(f"read_json({file}, columns = {{{types}}}, hive_partitioning = false)", paths)


def _as_text(top: str, paths: list[tuple[str, ...]]) -> str:
    members = [f"{identifier(path[1])} varchar" for path in paths if path[:-1] == (top,)]
    return f"struct({', '.join(members)})" if members else "varchar"


def _leaves(relation: duckdb.DuckDBPyRelation) -> Iterator[tuple[str, ...]]:
    for name, kind in zip(relation.columns, relation.types, strict=True):
        yield from [(name, member) for member, _ in kind.children] if kind.id == "struct" else [(name,)]


def _nested(source: str, paths: list[tuple[str, ...]]) -> Scan:
    cells = [f"({'.'.join(map(identifier, path))})::varchar" for path in paths]
    return Scan(source, [".".join(path) for path in paths], cells)
