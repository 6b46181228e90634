"""Telling which files of an output may have changed, without working any of them out."""

from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime, time
from importlib.metadata import version
from uuid import uuid4

from tasklake.dates import month_after, month_before
from tasklake.delivery.file_names import digest
from tasklake.delivery.outputs import Output
from tasklake.errors import UsageError
from tasklake.finance.statements import LostMonthError, in_month
from tasklake.graph.own import OwnFile
from tasklake.graph.runner import Row, records_of
from tasklake.reports.notes.subjects import event_progress
from tasklake.reports.reader import Reader

MOST_VALUES = 500
# Enough for every value in each month of ten years, with that to spare.
MOST_STAMPS = 2 * 120 * MOST_VALUES


class Stamps:
    """A file's stamp changes whenever its figures may have. It goes by the file's month, if it has one, and by its
    value of the label, which is empty if the output has none.
    """

    def __init__(self, reader: Reader, output: Output) -> None:
        report, self._key, self._zone = output.report, output.label_key, reader.options.zone
        self._is_page, reach = not report, report.reach if report else set()
        self._is_statement = "statement_lines" in reach
        self._reads_clock = self._is_page or bool(reach & {"export_runs", "task_facts"})
        # These read what the lake can't tell: a bill, or anything at all.
        self._is_opaque = "reconcile" in reach or bool(report and isinstance(report.model, OwnFile))
        lake = reader.with_options(since=None, until=None, month=None, by=("payer",)).with_values(label_key=self._key)
        self._closes, self._stale = records_of(lake.runner.defined_relation("closes")), lake.records("stale_sources")
        self._exported_at: datetime | None = lake.row("lake_freshness")["watched_until"]
        self._trees = self._by_value(lake.with_values(reads_clock=self._reads_clock and not self._is_page), "tree")
        self._statements: dict[str | None, list[Row]] = defaultdict(list)
        if self._is_statement or self._is_page:
            with suppress(LostMonthError):  # A file that needs the lost month says so itself.
                self._statements = self._by_value(in_month(lake, None).with_values(is_charging=True), "statement")
        # The month is no part of it, so that the earlier months' stamps hold when the calendar moves on.
        options = lake.options if reader.options.month else reader.options
        asked = (options.parameters(), reader.options.by, options.root, options.limit)
        erasures = reader.manifest.tables.get("erasures")
        self._fixed = (version("tasklake"), output.name, output.format, asked, reader.snapshot.what_if, erasures)
        self._live = (
            reader.snapshot.other_row or reader.snapshot.version,
            bool(event_progress(lake)["unread_task_count"]),
        )

    def values(self, month: date | None) -> set[str]:
        """Those that have data in the month."""
        rows = {value: _within(rows, month) for value, rows in self._statements.items() if value is not None}
        found = {value for value, each in rows.items() if any(row["has_data"] for row in each)}
        if not (self._is_statement and month):
            found |= {
                value or ""
                for value, each in self._trees.items()
                if any(row["has_data"] for row in _within(each, month))
            }
        if self._key and rows.get("") and all(row["is_shared_out"] for row in rows[""]):
            found.discard("")
        if len(found) > MOST_VALUES:
            raise self._too_many(f"{len(found):,}")
        return found

    def of(self, month: date | None, value: str) -> str:
        if self._is_opaque:
            return uuid4().hex
        # A file may compare its month with the one before.
        months = [month, month_before(month)] if month else [None]
        closes = [row for each in months for row in _within(self._closes, each)]
        rows = [*self._statements[value], *self._statements[None]]
        is_frozen = self._is_statement and month and any(not row["reopened_at"] for row in _within(closes, month))
        if not is_frozen:
            rows += self._trees[value]
        stamps = sorted(row["stamp"] for each in months for row in _within(rows, each))
        stale = [
            (row["project"], row["location"], row["watched_until"])
            for row in self._stale
            if (not self._key or value in (row["label_values"] or ()))
            and not self._is_over(month, row["watched_until"])
        ]
        clock = self._reads_clock and not self._is_over(month, self._exported_at) and self.time_of(month)
        facts = (self._fixed, None if is_frozen else self._live, month, self._is_over(month, self._exported_at))
        return digest(repr((*facts, clock, stamps, closes, stale)))

    def time_of(self, month: date | None) -> date | None:
        """What a file says that it is as of, while its month runs. For a team's page, the day is enough."""
        if not self._exported_at or self._is_over(month, self._exported_at):
            return None
        return self._exported_at.date() if self._is_page and self._key else self._exported_at

    def _is_over(self, month: date | None, moment: datetime | None) -> bool:
        return bool(month and moment and moment >= datetime.combine(month_after(month), time(), self._zone))

    def _by_value(self, lake: Reader, subject: str) -> dict[str | None, list[Row]]:
        rows = records_of(lake.runner.relation(f"{subject}_stamps").limit(MOST_STAMPS))
        if len(rows) == MOST_STAMPS:
            raise self._too_many("thousands of")
        found: dict[str | None, list[Row]] = defaultdict(list)
        for row in rows:
            found[row["value"]].append(row)
        return found

    def _too_many(self, count: str) -> UsageError:
        return UsageError(
            f"The label {self._key} has {count} values, which passes the limit of {MOST_VALUES} files. Add a filter, "
            f'or write one file with by = "label:{self._key}".'
        )


def _within(rows: list[Row], month: date | None) -> list[Row]:
    name = month and f"{month:%Y-%m}"
    return [row for row in rows if not name or row["month"] == name]
