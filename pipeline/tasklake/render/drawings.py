"""The two main reports as drawings: trees of spend, and a bar of statuses for each period."""

from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, groupby
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from tasklake.graph.runner import Row
from tasklake.render.cells import legend_of, own_tokens, percent, readable, subtree_cost
from tasklake.render.tables import fitted_widths, print_table
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, share_of
from tasklake.text import printable

T = TypeVar("T")

HEADINGS = ("task", "id", "own tokens", "with subtasks", "share", "cost")
IS_NEVER_CUT = (False, True, True, True, True, True)
NARROWEST_TITLE = 24
# A glyph as well as a colour, so that the bars can be read without colour; then a heading that fits a narrow column.
LOOKS = {
    "WORKING": ("█", "blue", "work"),
    "QUEUED": ("▚", "cyan", "queue"),
    "REQUIRES_ACTION": ("!", "yellow", "action"),
    "SUSPENDING": ("/", "magenta", "pausing"),
    "SUSPENDED": ("=", "magenta", "paused"),
    "IDLE": ("·", "white", "idle"),
    "UNOBSERVED": ("?", "bright_black", "unseen"),
    "FAILED": ("x", "red", "fail"),
    "CANCELLED": ("-", "bright_black", "cancel"),
    "COMPLETED": ("░", "green", "done"),
}
ENDED = ("FAILED", "CANCELLED", "COMPLETED")
WIDEST_BAR, NARROWEST_BAR = 24, 6
Counts = dict[str, int]


def print_trees(console: Console, rows: list[Row], marked_key: str | None = None) -> str:
    """Returns what its marks mean."""
    lines: list[list[str | Text]] = []
    for _, group in groupby(rows, key=lambda row: row["root_key"]):
        tree = list(group)
        lines += [[""] * len(HEADINGS)] if lines else []
        lines += [_line(row, guide, marked_key) for row, guide in zip(tree, _guides(tree), strict=True)]
    remarks = [legend_of(cell for line in lines for cell in line[2:])]
    if fitted_widths(console, HEADINGS, lines, IS_NEVER_CUT, NARROWEST_TITLE):
        print_table(console, HEADINGS, lines, IS_NEVER_CUT)
    else:
        print_table(console, _without_id(HEADINGS), [_without_id(line) for line in lines], _without_id(IS_NEVER_CUT))
        remarks.append("for the ids, widen the terminal")
    if differing := [row for row in rows if _differs(row)]:
        row = max(differing, key=lambda row: abs(row["difference_tokens"]))
        largest = f"{printable(row['task_id'])} has a difference of {row['difference_tokens']:+,}"
        remarks.append(f"! not the server's total ({largest})")
    return "; ".join(filter(None, remarks))


def _differs(row: Row) -> bool:
    return not row["deleted_at"] and share_of(row["difference_tokens"] or 0, row["server_tokens"]) >= LEAST_WARNED_SHARE


def _without_id(columns: Sequence[T]) -> list[T]:
    return [columns[0], *columns[2:]]


def _guides(tree: list[Row]) -> list[str]:
    """The lines that join each row to the nearest shown task above it. A filter may have left its parent out."""
    paths: list[list[int]] = []
    for number, row in enumerate(tree):
        above = paths[-1] if paths else []
        inside = [n for n in above if row["tree_position"] < tree[n]["tree_position"] + tree[n]["subtree_size"]]
        paths.append([*inside, number])
    last_children = set({tuple(path[:-1]): path[-1] for path in paths}.values())
    return [
        "".join("   " if n in last_children else "│  " for n in path[1:-1])
        + ("" if len(path) == 1 else "└─ " if path[-1] in last_children else "├─ ")
        for path in paths
    ]


def _line(row: Row, guide: str, marked_key: str | None) -> list[str | Text]:
    is_main_spender = row["depth"] and (row["own_share_of_root"] or 0) > 0.5
    style = "bold red" if is_main_spender else "" if row["depth"] else "bold"
    remark = " (deleted)" if row["deleted_at"] else "" if row["is_listed"] else " (never listed)"
    title = ("▶ " if row["task_key"] == marked_key else "") + printable((row["title"] or row["task_id"])[:60])
    return [
        Text.assemble((guide, "dim"), (title, style), (remark, "dim")),
        Text(printable(row["task_id"]), "dim"),
        Text(own_tokens(row), style),
        readable("subtree_tokens", row["subtree_tokens"]) + "!" * _differs(row),
        percent(row["share_of_root"]),
        subtree_cost(row),
    ]


def print_bars(console: Console, rows: list[Row]) -> None:
    """Ended tasks only pile up, so they get a bar and a scale of their own."""
    periods = {label: {row["status"]: row["task_count"] for row in group} for label, group in groupby(rows, _label)}
    present = {row["status"] for row in rows if row["task_count"]}
    statuses = [status for status in LOOKS if status in present] + sorted(present - LOOKS.keys())
    headings = [_look(status)[2] for status in statuses]
    numbers = [[f"{counts.get(status, 0):,}" for status in statuses] for counts in periods.values()]
    taken = sum(max(map(len, column)) + 2 for column in zip(headings, *numbers, strict=True)) + max(map(len, periods))
    width = max(NARROWEST_BAR, min(WIDEST_BAR, (console.width - taken - 4) // 2))
    live = _bars(list(periods.values()), [status for status in statuses if status not in ENDED], width)
    ended = _bars(list(periods.values()), [status for status in statuses if status in ENDED], width)
    lines: list[list[str | Text]] = [
        [label, *bars, *cells] for label, cells, *bars in zip(periods, numbers, live, ended, strict=True)
    ]
    print_table(console, ["period", "live", "ended", *headings], lines, [True, False, False, *[True] * len(statuses)])
    legend = (Text.assemble(_look(status)[:2], f" {printable(status)}") for status in statuses)
    console.print(Text("  ").join(legend), soft_wrap=True)


def _look(status: str) -> tuple[str, str, str]:
    return LOOKS.get(status, ("#", "white", status.lower()))


def _label(row: Row) -> str:
    """The offset tells apart the hour that comes twice."""
    return f"{row['period']:%Y-%m-%d %H:%M%z}" if isinstance(row["period"], datetime) else str(row["period"])


def _bars(periods: list[Counts], statuses: list[str], width: int) -> list[Text]:
    most = max(sum(counts.get(status, 0) for status in statuses) for counts in periods) or 1
    bars = [Text() for _ in periods]
    for bar, counts in zip(bars, periods, strict=True):
        for status, total in zip(statuses, accumulate(counts.get(status, 0) for status in statuses), strict=True):
            glyph, colour, _ = _look(status)
            bar.append(glyph * (round(total * width / most) - len(bar)), colour)
    return bars
