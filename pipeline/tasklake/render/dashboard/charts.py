"""Stacked bars, as the page's script draws them and its tables list them."""

import zlib
from collections.abc import Callable, Sequence
from datetime import date, datetime

from tasklake.graph.runner import Row
from tasklake.render.dashboard import words
from tasklake.render.drawings import ENDED
from tasklake.reports.options import Options

MOST_PERIODS = 400
# Each can be seen on white and on the dark page.
COLOURS = ("#3b78c4", "#e08a2e", "#3d9970", "#8e6bbf", "#d1574f", "#3aa6b9", "#b8a01e", "#d277ab", "#8c6d4f", "#7fae3a")
NO_NAME, OTHERS = "#98a4b0", "#667380"
MOST_STATUSES = 20
STATUS_COLOURS = {
    "COMPLETED": "#3d9970", "FAILED": "#d1574f", "CANCELLED": OTHERS, "WORKING": "#3b78c4", "QUEUED": "#3aa6b9",
    "REQUIRES_ACTION": "#e08a2e", "SUSPENDING": "#d277ab", "SUSPENDED": "#8e6bbf", "IDLE": "#b8a01e",
    "UNOBSERVED": NO_NAME,
}  # fmt: skip


class Calendar:
    """The periods that every chart of a page has."""

    def __init__(self, periods: Sequence[date], options: Options, exported_at: datetime | None) -> None:
        self._grain, shown = options.grain, periods[-MOST_PERIODS:]
        self._keys = [words.period_name(period, self._grain) for period in shown]
        labels = [words.period_labels(period, options, exported_at) for period in shown]
        self.names, self.ticks = [name for name, _ in labels], [tick for _, tick in labels]

    def series(self, name: str, colour: str, rows: list[Row], column: str, text: Callable[[Row], str]) -> Row:
        """A value and its text for each period. One with no row had nothing."""
        by_key = {words.period_name(row["period"], self._grain): row for row in rows}
        points = [by_key.get(key, {column: 0}) for key in self._keys]
        heights = [float(point[column] or 0) for point in points]
        return {"name": name, "colour": colour, "y": heights, "text": list(map(text, points))}

    def chart(self, series: list[Row], *, is_money: bool) -> Row:
        return {"periods": self.names, "ticks": self.ticks, "series": series, "is_money": is_money}


def colour_at(place: int) -> str:
    """Past the chosen colours come darker and lighter ones, each a golden angle of hue from the one before."""
    return COLOURS[place] if place < len(COLOURS) else f"hsl({place * 137.5 % 360:.0f}, 50%, {(34, 70)[place % 2]}%)"


def colour_of(name: str | None, known: Sequence[str]) -> str:
    """It follows from the name's place among all that the lake knows, or else from the name alone."""
    if name is None:
        return NO_NAME
    return colour_at(known.index(name) if name in known else len(COLOURS) + zlib.crc32(name.encode()) % 144)


class Statuses:
    """Ended tasks only pile up, so they are counted in the period in which they ended."""

    def __init__(self, rows: list[Row]) -> None:
        self._ended = [row for row in rows if row["status"] in ENDED and row["entered_count"]]
        self._open = [row for row in rows if row["status"] not in ENDED and row["task_count"]]
        self.has_any = bool(self._open) or any(row["entered_count"] for row in rows)
        self.ended_count = sum(row["entered_count"] for row in self._ended)
        self.failed_count = sum(row["entered_count"] for row in self._ended if row["status"] == "FAILED")
        self.is_cut = len({row["status"] for row in self._open}) > MOST_STATUSES

    def charts(self, calendar: Calendar) -> tuple[Row, Row]:
        return _chart(calendar, self._ended, "entered_count"), _chart(calendar, self._open, "task_count")


def _chart(calendar: Calendar, rows: list[Row], column: str) -> Row:
    present = {row["status"] for row in rows}
    statuses = [each for each in STATUS_COLOURS if each in present] + sorted(present - STATUS_COLOURS.keys())
    series = [
        calendar.series(
            words.spoken(status),
            STATUS_COLOURS.get(status) or colour_of(status, []),
            [row for row in rows if row["status"] == status],
            column,
            lambda row: f"{row[column]:,}",
        )
        for status in statuses[:MOST_STATUSES]
    ]
    return calendar.chart(series, is_money=False)


def waiting_chart(calendar: Calendar, periods: list[Row]) -> Row:
    """A wait of an hour counts here, though no period ends in it."""
    rows = [row | {"status": "REQUIRES_ACTION"} for row in periods if row["waiting_count"]]
    return _chart(calendar, rows, "waiting_count")
