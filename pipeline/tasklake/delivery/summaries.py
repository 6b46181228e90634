"""The three small tables that a flow attaches to its run. They hold no free text, which an erasure would not reach."""

import re
from collections.abc import Sequence

from tasklake.graph.runner import Row, records_of
from tasklake.render.cells import readable
from tasklake.render.screens import largest_rows
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes.note import leading
from tasklake.reports.notes.subjects import notes_of
from tasklake.reports.options import ReaderSettings, parse_options
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.storage import open_storage
from tasklake.text import UNKNOWN

MOST_TREES, MOST_TASKS, MOST_PERIODS = 5, 8, 7
COST_COLUMNS = ("month", "model", "cost_usd", "tokens", "estimated_tokens", "unpriced_tokens")
SPEND_COLUMNS = ("task_id", "agent", "depth", "own_tokens", "subtree_tokens", "share_of_root", "subtree_cost_usd")
# Whatever Markdown or HTML could act on. No more, as Prefect may show a character reference raw.
_ACTIVE = re.compile(r"""[^\w ,.%()?+$:;/='"-]|:(?=//)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])""")


@rereading
def summaries(lake: str, reading: ReaderSettings) -> list[tuple[str, list[Row], str]]:
    """Each report's name, its leading rows as text, and its total and warnings as Markdown."""
    with open_reader(open_storage(lake), parse_options(reading)) as reader:
        by_month = reader.with_options(by=("period", "model"), grain="month")
        costs = [row | {"month": f"{row['period']:%Y-%m}"} for row in by_month.records("cost") if row["period"]]
        tasks = [row for tree in largest_rows(reader, MOST_TREES) for row in tree if row["rank"] <= MOST_TASKS]
        counts: dict[object, Row] = {}
        for row in records_of(reader.report(REPORTS["status-over-time"])):
            counts.setdefault(row["period"], {"period": row["period"]})[row["status"]] = row["task_count"]
        days = list(counts.values())[-MOST_PERIODS:]
        return [
            _summary(by_month, "cost", "Cost by month and model.", costs, COST_COLUMNS),
            _summary(reader, "spend-per-subtask", "The trees and tasks with the most tokens.", tasks, SPEND_COLUMNS),
            _summary(reader, "status-over-time", "Tasks at the end of each day.", days, list(days[0]) if days else []),
        ]


def _summary(
    reader: Reader, name: str, title: str, rows: list[Row], columns: Sequence[str]
) -> tuple[str, list[Row], str]:
    notes = [note.text for note in leading(notes_of(reader, REPORTS[name], is_explaining=False))]
    cells = [{_inert(column): _inert(readable(column, row[column])) for column in columns} for row in rows]
    return name, cells, "\n\n".join(map(_inert, [title, *notes]))


def _inert(text: str) -> str:
    return _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", text.replace(UNKNOWN, "unknown"))
