"""A month's statement as a workbook that finance can use as it is."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from tasklake.dates import month_in_words
from tasklake.finance.method import CAUSES, RATE_UNITS, method, rate_columns, standing
from tasklake.finance.sheets import (
    COUNT,
    MONEY,
    TEXT,
    UNKNOWN,
    Column,
    Formatted,
    Table,
    add_prose,
    add_table,
    money_format,
)
from tasklake.finance.statements import in_month
from tasklake.finance.summaries import (
    COLUMNS,
    Charges,
    Group,
    Key,
    charges_of,
    group_of,
    key_of,
    replaced_close,
    rows_of,
    summarise,
)
from tasklake.graph.runner import Row
from tasklake.pricing.cells import money
from tasklake.render.xlsx import new_workbook, write_xlsx
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes.closing import invoice_of
from tasklake.reports.notes.note import known_sum
from tasklake.reports.reader import Reader

ZERO = Decimal(0)
LONGEST_TITLE = 200
HEADINGS = {"root": "Task tree", "task": "Task"}


def write_workbook(reader: Reader, path: Path, notes: Sequence[str]) -> None:
    """Without --month there is no month to sum up, and the rows are written as for any report."""
    month = reader.options.month
    if month is None:
        write_xlsx(reader.report(REPORTS["statement"], reader.options.limit), path, notes)
        return
    reader = reader.with_options(by=reader.options.by or ("payer",)).with_values(is_charging=True)
    by = _shown_dimensions(reader)
    name, sources = month_in_words(month), reader.row("statement_sources")
    groups, charges = summarise(reader), charges_of(reader)
    details = reader.records("statement_details")
    models, trees = ([row for row in details if row["dimension"] == each] for each in ("model", "root"))
    projects = {project for row in models for project in row["projects"]}
    lines = standing(reader, sources, projects)
    rates = rate_columns(sources, month, {model for row in models for model in row["priced_as"]})
    tables = [
        *_bridge(reader, sources, name, [*groups.values()]),
        *_adjustments(reader, name),
        Table("By model", [f"{name}, by model"], _models(models)),
        Table("Top task trees", [f"{name}, by task tree"], _trees(reader, trees)),
    ]
    summary = _summary(reader, month, groups, charges, lines)
    if replaced := replaced_close(reader, sources):
        lines.append(replaced.sentence)
        if replaced.charges is not None:
            titles = ["What changed since the replaced close", replaced.sentence]
            tables.insert(0, Table("Replaced close", titles, _changes(by, replaced.charges, charges)))
    with new_workbook(path) as book:
        for table in (Table("Summary", [f"Statement for {name}: {_charged(charges)}", *lines], summary), *tables):
            add_table(book, table)
        # The first note repeats the command's options, which the method gives in words.
        add_prose(book, "Method", ["How this statement was made"], method(reader, sources, projects, notes[1:]))
        add_table(book, Table("Rates", ["Rates", RATE_UNITS], rates, has_total=False))


def _shown_dimensions(reader: Reader) -> list[str]:
    """The payer goes by what it is, such as the team."""
    return [reader.row("sharing")["charge_by"] if each == "payer" else each for each in reader.options.by]


def _charged(charges: Charges) -> str:
    totals = {currency: known_sum(amounts.values()) for currency, amounts in charges.items()}
    shown = " and ".join(money(total, currency) for currency, total in totals.items() if total)
    return f"{shown or ('an unknown amount' if None in totals.values() else 'nothing')} to charge"


def _summary(reader: Reader, month: date, groups: dict[Key, Group], charges: Charges, lines: list[str]) -> list[Column]:
    """The month before has no period in common with this one, so it is left out of a summary by period."""
    by, before = _shown_dimensions(reader), (month - timedelta(days=1)).replace(day=1)
    is_invoiced = any(map(invoice_of, reader.records("standing_closes")))
    heading, earlier = (None, {}) if "period" in by else _month_before(reader, before)
    keys = list(dict.fromkeys([*groups, *(key for amounts in charges.values() for key in amounts), *earlier]))
    now, then = ([each.get(key, Group()) for key in keys] for each in (groups, earlier))
    columns = [*_names(by, keys), *_charges("Charge", charges or {"USD": {}}, keys), *_costs(now)]
    if reader.row("sharing")["allocate"] or any(group.allocated for group in now):
        columns.append(Column("Allocated", MONEY, [group.allocated for group in now]))
        columns.append(Column("Total after allocation", MONEY, [_known(each.after_allocation, each) for each in now]))
    if list(charges) == ["USD"]:
        rest = [(charges["USD"].get(key) or 0) - group.after_allocation for key, group in zip(keys, now, strict=True)]
        columns += [Column("Invoice and rounding" if is_invoiced else "Rounding", MONEY, rest)] if any(rest) else []
    if heading:
        changes = [_known(a.after_allocation - b.after_allocation, a, b) for a, b in zip(now, then, strict=True)]
        columns.append(Column(heading, MONEY, [_known(group.after_allocation, group) for group in then]))
        columns.append(Column("Change", MONEY, changes))
    if unpriced := sum(group.unpriced_tokens for group in then):
        lines.append(
            f"{month_in_words(before)} leaves out {unpriced:,} tokens that had no price, so the change may mislead."
        )
    return [*columns, *_tokens(now)]


def _month_before(reader: Reader, before: date) -> tuple[str, dict[Key, Group]]:
    reader = in_month(reader, before)
    is_closed, groups = reader.row("books")["is_month_closed"], summarise(reader)
    return f"{month_in_words(before)}{'' if is_closed else ' (not closed)'}", groups


def _charges(heading: str, charges: Charges, keys: Sequence[Key]) -> list[Column]:
    return [
        Column(
            heading if list(charges) == ["USD"] else f"{heading} in {currency}",
            money_format(currency),
            [UNKNOWN if (amount := amounts.get(key, ZERO)) is None else amount for key in keys],
        )
        for currency, amounts in charges.items()
    ]


def _changes(by: Sequence[str], before: Charges, now: Charges) -> list[Column]:
    """A change is given within each currency, since two are never added."""
    keys = list(dict.fromkeys(key for each in (now, before) for amounts in each.values() for key in amounts))
    changes: Charges = {
        currency: {
            key: (now.get(currency, {}).get(key) or ZERO) - (before.get(currency, {}).get(key) or ZERO) for key in keys
        }
        for currency in now | before
    }
    parts = (("Charge before", before), ("Charge now", now), ("Change", changes))
    return [*_names(by, keys), *(column for heading, each in parts for column in _charges(heading, each, keys))]


def _models(rows: list[Row]) -> list[Column]:
    groups = [*map(group_of, rows)]
    return [*_names(["model"], [(row["name"],) for row in rows]), *_costs(groups), *_tokens(groups)]


def _trees(reader: Reader, rows: list[Row]) -> list[Column]:
    groups, payer = [*map(group_of, rows)], reader.row("sharing")["charge_by"]
    payers = [row["name"] and ", ".join(_name(payer, each) for each in row["payers"]) for row in rows]
    names = Column("Task tree", TEXT, [_name("root", row["name"]) if row["name"] else "All others" for row in rows])
    return [names, _titles(rows), Column(_heading(payer), TEXT, payers), *_costs(groups), *_tokens(groups)]


def _adjustments(reader: Reader, name: str) -> list[Table]:
    by, rows = reader.options.by, rows_of(reader, "statement_adjustments")
    tasks = [_name("task", row["task_key"]) if row["task_key"] else "All others" for row in rows]
    columns = [
        Column("Month of use", TEXT, [row["usage_month"] for row in rows]),
        Column("Cause", TEXT, [CAUSES[row["cause"]] for row in rows]),
        *_names(_shown_dimensions(reader), [key_of(by, row["by_group"]) for row in rows]),
        *([] if "task" in by else [Column("Task", TEXT, tasks)]),
        _titles(rows),
        Column("Amount", MONEY, [UNKNOWN if row["cost_usd"] is None else row["amount"] for row in rows]),
        Column("Tokens", COUNT, [row["tokens"] for row in rows]),
    ]
    return [Table("Adjustments", [f"Adjustments in {name}"], columns)] if rows else []


def _costs(groups: list[Group]) -> list[Column]:
    return [
        Column("Usage", MONEY, [_known(group.usage, group) for group in groups]),
        Column("Adjustments", MONEY, [group.adjustments for group in groups]),
        Column("Total cost", MONEY, [_known(group.total, group) for group in groups]),
    ]


def _tokens(groups: list[Group]) -> list[Column]:
    unpriced = Column("Tokens with no price", COUNT, [group.unpriced_tokens for group in groups])
    return [Column("Tokens", COUNT, [group.tokens for group in groups]), *([unpriced] if any(unpriced.cells) else [])]


def _titles(rows: list[Row]) -> Column:
    return Column("Title today", TEXT, [(row["title"] or "")[:LONGEST_TITLE] for row in rows])


def _known(amount: Decimal, *groups: Group) -> Decimal | str:
    """Only a 0 gives way to the word, so that every column still adds up."""
    return UNKNOWN if not amount and any(group.is_unknown for group in groups) else amount


def _names(by: Sequence[str], keys: Sequence[Key]) -> list[Column]:
    return [Column(_heading(each), TEXT, [_name(each, key[place]) for key in keys]) for place, each in enumerate(by)]


def _heading(dimension: str) -> str:
    word = dimension.removeprefix("label:")
    return HEADINGS.get(dimension, word[0].upper() + word[1:])


def _name(dimension: str, value: Any) -> str:
    if value is None:
        return f"(no {dimension.removeprefix('label:')})"
    return str(value).rpartition("/tasks/")[2] if dimension in COLUMNS else str(value) or "(empty)"


def _bridge(reader: Reader, close: Row, name: str, groups: list[Group]) -> list[Table]:
    """Only a month with an invoice has one. With a filter it gives those tasks' part, and not the whole invoice."""
    if not (currency := close["invoice_currency"]):
        return []
    totals = {row["currency"]: row for row in reader.records("charge_totals")}
    invoiced = totals.get(currency, {}).get("usage_amount") or ZERO
    usage = sum((group.usage for group in groups), ZERO)
    shared = sum((group.usage_share_usd for group in groups), ZERO).quantize(Decimal("0.01"), ROUND_HALF_UP)
    steps = {"Usage, at the rates on the sheet Rates": _money(usage)}
    if shared:
        steps["Share of the cost with no payer"] = _money(shared)
    if currency == "USD":
        steps["Credits, tax and all else on the invoice"] = _money(invoiced - usage - shared)
    elif whole_usage := (close["cost_usd"] or 0) - close["adjustment_usd"]:
        rate = Formatted(close["invoice_amount"] / whole_usage, "#,##0.000000")
        steps[f"Times {currency} per dollar, with credits, tax and all else"] = rate
    steps["These tasks' part of the invoice" if reader.options.is_filtered else "Invoice"] = _money(invoiced, currency)
    for each, total in totals.items():
        if total["correction_amount"]:
            steps[f"Corrections to earlier months, in {each}"] = _money(total["correction_amount"], each)
    steps |= {f"To charge, in {each}": _money(total["amount"] or ZERO, each) for each, total in totals.items()}
    columns = [Column("Step", TEXT, list(steps)), Column("Amount", MONEY, list(steps.values()))]
    return [Table("Invoice", [f"{name}, from usage to the invoice"], columns, has_total=False)]


def _money(amount: Decimal, currency: str = "USD") -> Formatted:
    return Formatted(amount, money_format(currency))
