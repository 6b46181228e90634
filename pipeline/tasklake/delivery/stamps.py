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
from tasklake.reports.notes.closing import sources_behind
from tasklake.reports.notes.subjects import event_progress
from tasklake.reports.reader import Reader

MOST_VALUES = 500
# Every value in each month of twenty years.
MOST_STAMPS = 240 * MOST_VALUES
ByValue = dict[str | None, list[Row]]


class Stamps:
    """A file's stamp changes whenever its figures may have. It goes by the file's month, if it has one, and by its
    value of the label, which is empty if the output has none.
    """

    def __init__(self, reader: Reader, output: Output) -> None:
        report, options, snapshot = output.report, reader.options, reader.snapshot
        reach = report.reach if report else set()
        self._key, self._zone, self._is_page = output.label_key, options.zone, not report
        self._is_statement = "statement_lines" in reach
        # A report on statuses counts tasks that ended long before its dates.
        self._looks_far_back = bool(report and not report.declared.covers)
        self._reads_clock = bool(reach & {"export_runs", "task_facts_report"})
        # These read what no stamp can cover: a bill, or anything at all.
        self._is_opaque = "reconcile" in reach or bool(report and isinstance(report.model, OwnFile))

        lake = reader.with_options(since=None, until=None, month=None, by=("payer",))
        lake = lake.with_values(label_key=self._key, reads_clock=self._reads_clock)
        self._closes, self._stale = records_of(lake.runner.defined_relation("closes")), lake.records("stale_sources")
        self._exported_at: datetime | None = lake.row("lake_freshness")["watched_until"]
        self._trees = self._by_value(lake, "tree_stamps")
        self._statements: ByValue = defaultdict(list)
        self._has_statements = False
        if self._is_statement or self._is_page:
            with suppress(LostMonthError):  # A file that needs the lost month says so itself.
                charging = in_month(lake, None).with_values(is_charging=True)
                self._statements, self._has_statements = self._by_value(charging, "statement_stamps"), True

        # The month is left out, so that the stamps of earlier ones hold when the calendar moves on.
        asked = (lake.options if options.month else options).parameters(), options.by, options.root, options.limit
        # The workbook of a closed month has nothing live but its titles.
        erasures = output.is_workbook and reader.manifest.tables.get("erasures")
        self._fixed = digest(repr((version("tasklake"), output.name, output.format, asked, snapshot.what_if, erasures)))
        self._live = digest(repr((snapshot.other_row, snapshot.version, not event_progress(lake)["unread_task_count"])))

    def values(self, month: date | None) -> set[str]:
        """Those that have data in the month."""
        sources = [self._statements] if self._has_statements and month else [self._statements, self._trees]
        found = {
            value
            for source in sources
            for value, rows in source.items()
            if value is not None and any(row["has_data"] for row in _within(rows, month))
        }
        if (unlabelled := _within(self._statements[""], month)) and all(row["is_shared_out"] for row in unlabelled):
            found.discard("")
        if len(found) > MOST_VALUES:
            raise self._too_many(f"{len(found):,}")
        return found

    def of(self, month: date | None, value: str) -> str:
        if self._is_opaque:
            return uuid4().hex
        # A file may compare its month with the one before.
        months = [month, month_before(month)] if month and not self._looks_far_back else [None]
        closes = [row for each in months for row in _within(self._closes, each)]
        is_frozen = self._is_statement and month and any(not row["reopened_at"] for row in _within(closes, month))
        rows = [*self._statements[value], *self._statements[None], *([] if is_frozen else self._trees[value])]
        stamps = sorted(row["stamp"] for each in months for row in _within(rows, each))
        stale = [
            (row["project"], row["location"], row["watched_until"])
            for row in sources_behind(self._stale, value if self._key else None)
            if not self._is_over(month, row["watched_until"])
        ]
        clock = self.time_of(month) if self._reads_clock or self._is_page else self._is_over(month, self._exported_at)
        return digest(repr((self._fixed, is_frozen or self._live, month, clock, stamps, closes, stale)))

    def time_of(self, month: date | None) -> date | None:
        """How far the exports have reached, while the month runs. For a team's page, the day is enough."""
        if not self._exported_at or self._is_over(month, self._exported_at):
            return None
        return self._exported_at.date() if self._is_page and self._key else self._exported_at

    def _is_over(self, month: date | None, moment: datetime | None) -> bool:
        return bool(month and moment and moment >= datetime.combine(month_after(month), time(), self._zone))

    def _by_value(self, lake: Reader, name: str) -> ByValue:
        rows = records_of(lake.runner.relation(name).limit(MOST_STAMPS))
        if len(rows) == MOST_STAMPS:
            raise self._too_many("thousands of")
        found: ByValue = defaultdict(list)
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
