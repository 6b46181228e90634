"""A bill's cells as numbers and days. The whole file decides its decimal mark, and the order of day and month."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache

import duckdb
from duckdb.func import SPECIAL

from tasklake.dates import GOOGLES_ZONE, parse_zone
from tasklake.finance.bill.formats import Scan, currency_sign, find_fields
from tasklake.graph.sql_text import constant
from tasklake.pricing.cells import CURRENCY, AmbiguousError, bare_number, decimal_mark_of, moments_in, number_in

BILLING_ZONE = parse_zone(GOOGLES_ZONE)
DAYS = ("started_at", "started_on", "ended_on", "usage_month", "invoice_month", "invoice_date")
MOST_SAMPLED = 20_000
# The export's credits are a list, which reaches a cell as JSON or the like.
LISTED_AMOUNT = re.compile(r"""['"]amount['"]\s*:[^-\d,}]*(-?[\d.]+(?:[eE][-+]?\d+)?)""")
LONE_NUMBER = r"(?:^|\|)([-(\p{Sc} ]*\d[\d., ]*\)?)(?:\||$)"
# A spreadsheet saves a number of 12 digits or more as it shows it, and so keeps only the first six.
SHORTENED = re.compile(r"-?\d([.,]\d{1,5})?E\+[1-9]\d")
_moments = lru_cache(2**16)(moments_in)


def typed_rows(
    connection: duckdb.DuckDBPyConnection, cells: str, scan: Scan, period: tuple[str, str] | None, month: date | None
) -> str:
    """A query with the columns of `bill_rows`, which has DuckDB call the parsers for the cells that need them."""
    fields = find_fields(scan.headings)
    cost = "cost" if "cost" in fields else "list_cost"
    money_mark, amount_mark = _marks(connection, cells, cost, scan.separator)
    is_day_first, is_order_assumed = _order_of_dates(connection, cells, month)
    parsers: dict[str, Callable[[str], object]] = {
        "money": lambda cell: _money(cell, money_mark),
        "amount": lambda cell: _number(cell, amount_mark),
        "rate": lambda cell: _number(cell, decimal_mark_of(cell) or money_mark),
        "credits": lambda cell: _credits(cell, money_mark),
        "day": lambda cell: _day(cell, is_day_first, is_utc=False),
        "utc_day": lambda cell: _day(cell, is_day_first, is_utc=True),
        "currency": _currency,
        "is_ambiguous": lambda cell: _is_ambiguous(cell) and money_mark is None,
    }
    for name, parser in parsers.items():
        connection.create_function(f"bill_{name}", _as_text(parser), ["varchar"], "varchar", null_handling=SPECIAL)

    def number(cell: str, parser: str = "money", mark: str | None = money_mark) -> str:
        plain = r"-?\d{1,9}(\.\d{1,9})?" if mark == "." else r"-?\d{1,9}"
        return f"""case when coalesce({cell}, '') in ('', '[]') then 0
            when regexp_full_match({cell}, '{plain}') then {cell}::decimal(18, 9)
            else try_cast(bill_{parser}({cell}) as decimal(27, 12)) end"""

    money = {"cost": cost, "negotiated": "negotiated" if cost == "list_cost" else "null::varchar"}
    money |= {name: name for name in ("programs", "other_savings", "credits", "subtotal")}
    day_parsers = dict.fromkeys(DAYS, "bill_day") | {"started_at": "bill_utc_day"}
    values = [
        *(f"{number(cell, name if name == 'credits' else 'money')} as read_{name}" for name, cell in money.items()),
        *(f"if({day} <> '', {parser}({day})::date, null) as read_{day}" for day, parser in day_parsers.items()),
        f"{number('amount', 'amount', amount_mark)} as read_amount",
    ]
    unread = " ".join(f"when read_{name} is null then {cell}" for name, cell in money.items())
    undated = " ".join(f"when trim({day}) <> '' and read_{day} is null then {day}" for day in DAYS[:4])
    first, last = (f"try_{constant(day, 'date')}" for day in period or (None, None))
    return f"""
        select
            service, sku, project_id, project_number, project_name, cost_type, credit_type, unit, whole_row,
            coalesce(read_started_at, read_started_on, read_usage_month, {first}) as first_day,
            coalesce(read_started_at, read_ended_on, read_started_on, last_day(read_usage_month), {last}) as last_day,
            read_invoice_month as invoice_month,
            read_invoice_date as invoice_date,
            if(trim(amount) <> '', read_amount, null) as amount,
            read_cost + read_negotiated as cost,
            read_programs + read_other_savings + read_credits as credits,
            if(subtotal <> '', read_subtotal, null) as subtotal,
            if(whole_row is null, null, {number(f"regexp_extract(whole_row, '{LONE_NUMBER}', 1)")}) as lone_number,
            nullif(upper(trim(currency)), '') as currency,
            if(regexp_matches({cost}, '[^-\\d.,]'), bill_currency({cost}), null) as sign_in_cell,
            {constant(currency_sign(scan.headings) or None, "varchar")} as sign_in_heading,
            if(trim(exchange_rate) <> '', coalesce({number("exchange_rate", "rate")}, 0), null) as exchange_rate,
            case when trim({cost}) = '' then '' {unread} end as unread_money,
            if(read_amount is null, amount, null) as unread_amount,
            case {undated} end as unread_date,
            if((read_cost + read_amount) is null, bill_is_ambiguous(coalesce(unread_money, amount))::boolean, false)
                as is_ambiguous,
            {is_order_assumed} as is_order_assumed,
            ended_on is not null or cells.invoice_date is not null as is_invoice,
            coalesce(cells.credits, programs, other_savings, cells.subtotal, credit_type) is not null as shows_credits,
            regexp_matches(cells.amount, '^\\d[.,]\\d{{1,5}}E\\+\\d\\d$') as is_amount_shortened,
            {scan.separator is not None} and regexp_matches(coalesce(cells.subtotal, {cost}), '[.,]\\d\\d\\D*$')
                as is_in_cents
        from (select *, {", ".join(values)} from {cells}) as cells
    """


def _marks(
    connection: duckdb.DuckDBPyConnection, cells: str, cost: str, separator: str | None
) -> tuple[str | None, str | None]:
    """The decimal marks of money and of usage amounts, or None where nothing tells."""

    def sample(column: str) -> list[str]:
        query = f"select {column} from {cells} where regexp_matches({column}, '[.,]') limit {MOST_SAMPLED}"
        return [cell for (cell,) in connection.execute(query).fetchall()]

    def proven(texts: list[str]) -> str | None:
        marks = Counter(filter(None, map(decimal_mark_of, texts)))
        return max(marks, key=lambda mark: marks[mark], default=None)

    amounts = sample("amount")
    money, amount = proven(sample(cost)) or proven(sample("subtotal")), proven(amounts)
    # Google writes points. A spreadsheet that writes decimal commas separates with something else.
    usual = "." if separator in (",", None) else None
    # Tokens are whole, so 250,000 is a quarter of a million unless another amount proves otherwise.
    whole = "." if any("," in cell for cell in amounts) else None
    return money or amount or usual, amount or whole or money or usual


def _order_of_dates(connection: duckdb.DuckDBPyConnection, cells: str, month: date | None) -> tuple[bool, bool]:
    """Whether the day comes first, and whether that is only assumed.

    A spreadsheet writes all dates in one order. A day past the 12th proves which; failing that, the month asked for.
    """
    query = f"""
        select distinct regexp_extract(cell, '^\\s*(\\d\\d?[-/]\\d\\d?[-/]\\d+)', 1)
        from (select unnest([{", ".join(DAYS)}]) as cell from (select distinct {", ".join(DAYS)} from {cells}))
        limit {MOST_SAMPLED}
    """
    readings = [moments_in(cell) for (cell,) in connection.execute(query).fetchall() if cell]
    month_first, day_first = (
        (len(days), sum(day.date().replace(day=1) == month for day in days))
        for days in (list(filter(None, (each[order] for each in readings))) for order in (0, 1))
    )
    return day_first > month_first, day_first[0] == month_first[0] and any(a and b and a != b for a, b in readings)


def _as_text(parser: Callable[[str], object]) -> Callable[[str | None], str | None]:
    return lambda cell: None if cell is None or (value := parser(cell)) is None else str(value)


def _number(cell: str, mark: str | None) -> Decimal | None:
    try:
        return number_in(cell, mark)
    except ValueError:
        return Decimal(0) if bare_number(cell) in ("", "-") else None  # Accountants write nothing as a dash.


def _money(cell: str, mark: str | None) -> Decimal | None:
    return None if SHORTENED.fullmatch(cell) else _number(cell, mark)


def _is_ambiguous(cell: str) -> bool:
    try:
        number_in(cell)
    except ValueError as error:
        return isinstance(error, AmbiguousError)
    return False


def _credits(cell: str, mark: str | None) -> Decimal | None:
    if not cell.lstrip().startswith(("[", "{")):
        return _money(cell, mark)
    if "amount" in cell or not re.search(r"\d", cell):
        with suppress(ValueError):
            return sum((number_in(amount, ".") for amount in LISTED_AMOUNT.findall(cell)), Decimal(0))
    return None


def _currency(cell: str) -> str | None:
    """A bare dollar sign says nothing: Google puts it on other dollars too."""
    return next((sign for sign in CURRENCY.findall(cell) if sign != "$"), None)


def _day(cell: str, is_day_first: bool, *, is_utc: bool) -> date | None:
    moment: datetime | None = _moments(cell)[is_day_first]
    # A query may have cut the export's times down to dates, which have no zone to leave.
    has_time = ":" in cell or re.fullmatch(r"\s*(\d{5}|\d{10}|\d(?=.*[eE]))([.,][\d+eE]+)?\s*", cell)
    if moment and is_utc and has_time and moment.year > 1:
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(BILLING_ZONE)
    return moment.date() if moment else None
