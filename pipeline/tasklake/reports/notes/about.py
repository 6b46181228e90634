"""What a subject is given to write its notes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tasklake.graph.runner import Row
from tasklake.reports.catalog import Report
from tasklake.reports.notes.note import Amount, Note, share_of
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader
from tasklake.terms.stated import Terms

TOTALS = (
    *("tokens", "cost_usd", "estimated_usd", "unpriced_tokens"),
    *("assumed_model_tokens", "unpriced_extra_tokens", "unpriced_grounding_count"),
)
_BY_TIME = ("chosen_sums", "compared_entries", "open_entries")


@dataclass(frozen=True)
class About:
    reader: Reader
    report: Report
    # Where this is false, a subject skips the queries that can't lead to a total or a warning.
    is_explaining: bool = True

    @property
    def options(self) -> Options:
        return self.reader.options

    @property
    def terms(self) -> Terms:
        return self.reader.terms.used

    @property
    def is_by_time(self) -> bool:
        """Whether the dates choose spend by when it fell, and not by when its task was created."""
        covers = self.report.declared.covers
        return bool(self.options.own.get("within_dates") or (covers and covers.entries in _BY_TIME))

    @cached_property
    def freshness(self) -> Row:
        return self.reader.runner.row("lake_freshness")

    @cached_property
    def usage(self) -> list[Row]:
        """The spend that the report covers, by model and by how it was priced. It takes a pass over all of it."""
        if not (covers := self.report.declared.covers):
            return []
        return self.reader.records("covered_usage", covered_entries=self.reader.runner.define(covers.entries))

    @cached_property
    def total(self) -> Row:
        """The TOTALS of that spend, each None if nothing of it is known. The rows of `cost` already hold them."""
        rows = self.reader.records("total_cost") if self.report.name == "cost" else self.usage
        return {name: known_sum(row[name] for row in rows) for name in TOTALS} | {
            "unpriced_models": sorted({model for row in rows for model in row["unpriced_models"] if model}),
            "has_no_model": any(row["has_no_model"] for row in rows),
        }

    def share_of_tokens(self, tokens: Amount) -> float:
        return share_of(tokens, self.total["tokens"])


def known_sum(values: Iterable[Amount]) -> Any:
    """As SQL adds: None only if no value is known."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


Subject = Callable[[About], Iterable[Note]]
