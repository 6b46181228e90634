"""A month's statement as a workbook that finance can use as it is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from tasklake.dates import month_in_words
from tasklake.finance import method
from tasklake.finance.charges import (
    ZERO,
    Charge,
    Correction,
    Key,
    amounts_in,
    change_of,
    charges_in,
    currency_of,
    key_of,
    name_of,
    read_month_before,
    rows_of,
    totals_of,
)
from tasklake.finance.sheets import COUNT, MONEY, TEXT, UNKNOWN, Column, Table, add_prose, add_table, money_format
from tasklake.finance.statements import LostMonthError, closes_of, in_month
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row
from tasklake.pricing.cells import money
from tasklake.render.xlsx import new_workbook, write_xlsx
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes.closing import on_stale_sources, sources_behind
from tasklake.reports.notes.note import notes_on
from tasklake.reports.notes.subjects import on_what_if
from tasklake.reports.reader import Reader
from tasklake.text import some_of

LONGEST_TITLE = 200
HEADINGS = {"root": "Task tree", "task": "Task"}
Rows = dict[str, list[Row]]


class Book(NamedTuple):
    # All its figures. They do not change with an export that changes none.
    tables: list[Table]
    method: list[tuple[str, str]]
    has_data: bool

    def save(self, path: Path, notes: Sequence[str] = ()) -> None:
        entries = self.method + [("" if number else "Notes", note) for number, note in enumerate(notes)]
        with new_workbook(path) as book:
            for table in self.tables[:-1]:
                add_table(book, table)
            add_prose(book, "Method", ["How this statement was made"], entries)
            add_table(book, self.tables[-1])


def write_workbook(reader: Reader, path: Path, notes: Sequence[str], cautions: Sequence[str]) -> None:
    """Without --month there is no month to sum up, and the rows are written as for any report."""
    if reader.options.month is None:
        write_xlsx(reader.report(REPORTS["statement"], reader.options.limit), path, notes, cautions)
    else:
        # The first note repeats the command's options, which the method gives in words.
        Books(reader).book().save(path, notes[1:])


def is_payer(reader: Reader, label_key: str) -> bool:
    """Whether that label pays for every month, so that `Books` can tell its values apart."""
    reader = _by_payer(reader)
    terms = (row for name in ("closed_terms", "asked_terms") for row in reader.records(name))
    return all(row["charge_by"] == f"label:{label_key}" for row in terms)


def _by_payer(reader: Reader) -> Reader:
    return reader.with_options(by=reader.options.by or ("payer",))


class Books:
    """A month's workbook or, with the payer's `label_key`, one for each payer. All are read at once, since planning
    the queries takes a hundred times as long as writing a workbook.
    """

    def __init__(self, reader: Reader, label_key: str | None = None) -> None:
        reader = _by_payer(reader).with_values(is_charging=True, label_key=label_key)
        assert reader.options.month
        self._options, self._label_key, self._month = reader.options, label_key, reader.options.month
        self._name, self._sources = month_in_words(self._month), reader.row("statement_sources")
        self._currency, sharing = currency_of(self._sources), reader.row("sharing")
        self._payer, self._method = sharing["charge_by"], method.entries(reader, self._sources, sharing)
        # The payer goes by what it is, such as the team.
        self._by = [self._payer if each == "payer" else each for each in self._options.by]
        self._parts = self._by_book(rows_of(reader, "charge_parts"))
        self._details = self._by_book(rows_of(reader, "statement_details"))
        self._adjusted = self._by_book(rows_of(reader, "statement_adjustments"))
        self._silent = {row["book"]: row["task_count"] for row in reader.records("silent_tasks")}
        self._stale = reader.records("stale_sources")
        # The month before has no period in common with this one.
        self._before = None if "period" in self._by else read_month_before(reader)
        self._earlier = self._by_book(self._before.parts if self._before else [])
        self._replacing, replaced = _replaced_close(reader, self._sources)
        self._replaced = None if replaced is None else self._by_book(replaced)
        notes = (*on_what_if(reader), *notes_on("lake", is_demo=reader.manifest.is_demo))
        self._last_lines = [note.text for note in notes]

    def book(self, value: str = "") -> Book:
        options = self._options.for_team(self._label_key, value) if self._label_key else self._options
        charges, earlier = (charges_in(each[value], self._options.by) for each in (self._parts, self._earlier))
        models, trees = (
            [row for row in self._details[value] if row["dimension"] == each] for each in ("model", "root")
        )
        projects = sorted({project for row in models for project in row["projects"]})
        stale = sources_behind(self._stale, value if self._label_key else None)
        lines = [
            method.standing(options, self._sources, projects),
            *(note.text for note in on_stale_sources(stale)),
            *method.limits(options, self._sources, models, self._silent.get(value, 0)),
            *self._last_lines,
            *filter(None, [self._replacing]),
        ]
        if self._before and (unpriced := sum(charge.unpriced_tokens for charge in earlier)):
            lines.append(f"{self._before.heading} leaves out {unpriced:,} unpriced tokens, so the change may mislead.")
        titles = [f"Statement for {self._name}: {_charged(charges)}", *lines]
        if options.labels and len({charge.key for charge in charges}) <= 1:
            tables = [Table("Summary", [*titles, *self._compared(charges, earlier)], self._one_charge(charges, value))]
        else:
            tables = [Table("Summary", titles, self._all_charges(charges, earlier)), *self._corrections(charges, value)]
        if self._replaced is not None:
            changes = self._changes(charges_in(self._replaced[value], self._options.by), charges)
            tables.append(Table("Replaced close", ["What changed since the replaced close", self._replacing], changes))
        scaled = ["In dollars, before it was scaled to the invoice."] if self._sources["invoice_currency"] else []
        rates = method.rate_columns(self._sources, self._month, {name for row in models for name in row["priced_as"]})
        tables += [
            Table("By model", [f"The cost of the usage in {self._name}, by model", *scaled], _models(models)),
            Table(
                "Top task trees", [f"The cost of the usage in {self._name}, by task tree", *scaled], self._trees(trees)
            ),
            Table("Rates", ["Rates", method.RATE_UNITS], rates, has_total=False),
        ]
        entries = [*self._method, ("Projects", ", ".join(projects) or "None has spend in this month.")]
        return Book(tables, entries, has_data=bool(charges))

    def _by_book(self, rows: Iterable[Row]) -> Rows:
        books: Rows = defaultdict(list)
        for row in rows:
            books[(row.get("book") or row.get("payer") or "") if self._label_key else ""].append(row)
        return books

    def _one_charge(self, charges: list[Charge], value: str) -> list[Column]:
        """A team's: each part in a row, and the charge as their total."""
        rows: list[tuple[str, str, Decimal | None, str]] = []
        for charge in charges:
            if charge.has_usage:
                rows.append(("Usage", charge.currency, charge.usage, ""))
            if charge.share:
                rows.append(
                    (f"Share of the cost with {name_of(self._payer, None)[1:-1]}", charge.currency, charge.share, "")
                )
        rows += [
            (f"Correction to {each.month_in_words}: {each.why}", charge.currency, each.amount, tasks)
            for charge, each, tasks in self._corrections_with_tasks(charges, value)
        ]
        amounts = _per_currency(
            "Amount", self._currencies(charges), lambda each: [row[2] if row[1] == each else ZERO for row in rows]
        )
        tasks = [Column("Tasks", TEXT, [row[3] for row in rows])] if any(row[3] for row in rows) else []
        return [Column("Part", TEXT, [row[0] for row in rows], total_name="Charge"), *amounts, *tasks]

    def _compared(self, charges: list[Charge], earlier: list[Charge]) -> list[str]:
        if not self._before or not (then := totals_of(earlier).get(self._before.currency)):
            return []
        line = f"{self._before.heading} came to {money(then, self._before.currency)}"
        change = change_of(totals_of(charges).get(self._currency, ZERO), then)
        if change is None or self._currency != self._before.currency:
            return [f"{line}."]
        return [f"{line}, so this is {money(abs(change), self._currency)} {'less' if change < 0 else 'more'}."]

    def _all_charges(self, charges: list[Charge], earlier: list[Charge]) -> list[Column]:
        currencies, keys = self._currencies(charges), list(dict.fromkeys(each.key for each in (*charges, *earlier)))
        found = {(charge.key, charge.currency): charge for charge in charges}

        def columns(heading: str, part: Callable[[Charge], Decimal | None]) -> list[Column]:
            return _per_currency(
                heading,
                currencies,
                lambda each: [part(found.get((key, each)) or Charge("", key, each)) for key in keys],
            )

        parts = [
            *columns("Usage", lambda charge: charge.usage),
            *columns("Share", lambda charge: charge.share),
            *columns("Corrections", lambda charge: charge.corrected),
        ]
        table = [*self._names(keys), *columns("Charge", lambda charge: charge.amount)]
        table += [column for column in parts if any(column.cells)]
        if before := self._before:
            now, then = amounts_in(charges, self._currency), amounts_in(earlier, before.currency)
            table.append(_money(before.heading, before.currency, [then.get(key, ZERO) for key in keys]))
            if before.currency == self._currency:
                changes = [change_of(now.get(key, ZERO), then.get(key, ZERO)) for key in keys]
                table.append(_money("Change", self._currency, changes))
        unpriced = {charge.key: charge.unpriced_tokens for charge in charges if charge.unpriced_tokens}
        return [*table, *_unpriced([unpriced.get(key, 0) for key in keys])]

    def _corrections(self, charges: list[Charge], value: str) -> list[Table]:
        if not (rows := self._corrections_with_tasks(charges, value)):
            return []
        currencies = list(dict.fromkeys(charge.currency for charge, _, _ in rows))
        columns = [
            *self._names([charge.key for charge, _, _ in rows]),
            Column("Month of use", TEXT, [each.usage_month for _, each, _ in rows]),
            Column("Cause", TEXT, [each.why.capitalize() for _, each, _ in rows]),
            *_per_currency(
                "Amount",
                currencies,
                lambda currency: [each.amount if charge.currency == currency else ZERO for charge, each, _ in rows],
            ),
            Column("Tasks", TEXT, [tasks for _, _, tasks in rows]),
        ]
        return [Table("Corrections", [f"Corrections in {self._name}"], columns)]

    def _corrections_with_tasks(self, charges: list[Charge], value: str) -> list[tuple[Charge, Correction, str]]:
        tasks: dict[tuple[Key, str, str], list[str]] = defaultdict(list)
        for row in self._adjusted[value]:
            names = [" ".join(filter(None, [task["task_id"], _title(task)])) for task in row["tasks"]]
            more = [f"{row['task_count'] - len(names):,} more"] if row["task_count"] > len(names) else []
            tasks[key_of(self._options.by, row["by_group"]), row["usage_month"], row["cause"]] += names + more
        return [
            (charge, each, some_of(tasks[charge.key, each.usage_month, each.cause]))
            for charge in charges
            for each in charge.corrections
        ]

    def _changes(self, before: list[Charge], now: list[Charge]) -> list[Column]:
        """A change is given within each currency, since two are never added."""
        keys, currencies = list(dict.fromkeys(each.key for each in (*now, *before))), self._currencies([*now, *before])

        def amounts(charges: list[Charge], currency: str) -> list[Decimal | None]:
            found = amounts_in(charges, currency)
            return [found.get(key, ZERO) for key in keys]

        return [
            *self._names(keys),
            *_per_currency("Charge before", currencies, lambda each: amounts(before, each)),
            *_per_currency("Charge now", currencies, lambda each: amounts(now, each)),
            *_per_currency(
                "Change", currencies, lambda each: [*map(change_of, amounts(now, each), amounts(before, each))]
            ),
        ]

    def _trees(self, rows: list[Row]) -> list[Column]:
        payers = [row["name"] and ", ".join(name_of(self._payer, each) for each in row["payers"]) for row in rows]
        return [
            Column("Task tree", TEXT, [name_of("root", row["name"]) if row["name"] else "All others" for row in rows]),
            Column("Title today", TEXT, [*map(_title, rows)]),
            Column(_heading(self._payer), TEXT, payers),
            *_usage(rows),
        ]

    def _names(self, keys: Sequence[Key]) -> list[Column]:
        return [
            Column(_heading(each), TEXT, [name_of(each, key[place]) for key in keys])
            for place, each in enumerate(self._by)
        ]

    def _currencies(self, charges: Iterable[Charge]) -> list[str]:
        return list(dict.fromkeys(charge.currency for charge in charges)) or [self._currency]


def _replaced_close(reader: Reader, sources: Row) -> tuple[str, list[Row] | None]:
    """A sentence on the month's latest close that was undone, and the parts of its charges where those are known."""
    earlier = [close for close in closes_of(reader, f"{reader.options.month:%Y-%m}") if close["reopened_at"]]
    if not earlier:
        return "", None
    close = earlier[-1]
    sentence = (
        f"This {'replaces' if sources['closed_at'] else 'will replace'} the close of "
        f"{close['closed_at']:%Y-%m-%d %H:%M %Z} (run {close['run_number']}), "
        f"which was reopened on {close['reopened_at']:%Y-%m-%d}."
    )
    # The tables hold only the closes that stand, so these two are worked out from the log as it was.
    then = reader.with_values(last_run=close["run_number"])
    for table in ("closes", "closed_lines"):
        then = then.with_rows(table, f"select {GRAPH[table].select_list} from ({then.runner.query(table)})")
    try:
        return sentence, rows_of(in_month(then, reader.options.month), "charge_parts")
    except LostMonthError:
        return f"{sentence} Its lines are lost, so the two can't be compared.", None


def _charged(charges: list[Charge]) -> str:
    totals = totals_of(charges)
    shown = " and ".join(money(total, currency) for currency, total in totals.items() if total)
    return f"{shown or ('an unknown amount' if None in totals.values() else 'nothing')} to charge"


def _per_currency(
    heading: str, currencies: list[str], amounts: Callable[[str], Sequence[Decimal | None]]
) -> list[Column]:
    return [
        _money(heading if currencies == ["USD"] else f"{heading} in {each}", each, amounts(each)) for each in currencies
    ]


def _money(heading: str, currency: str, amounts: Sequence[Decimal | None]) -> Column:
    return Column(heading, money_format(currency), [UNKNOWN if amount is None else amount for amount in amounts])


def _models(rows: list[Row]) -> list[Column]:
    return [Column("Model", TEXT, [name_of("model", row["name"]) for row in rows]), *_usage(rows)]


def _usage(rows: list[Row]) -> list[Column]:
    return [
        Column("Cost", MONEY, [UNKNOWN if row["cost_usd"] is None else row["cost"] for row in rows]),
        Column("Tokens", COUNT, [row["tokens"] for row in rows]),
        *_unpriced([row["unpriced_tokens"] for row in rows]),
    ]


def _unpriced(tokens: list[int]) -> list[Column]:
    return [Column("Tokens with no price", COUNT, tokens)] if any(tokens) else []


def _title(row: Row) -> str:
    return str(row["title"] or "")[:LONGEST_TITLE]


def _heading(dimension: str) -> str:
    word = dimension.removeprefix("label:")
    return HEADINGS.get(dimension, word[0].upper() + word[1:])
