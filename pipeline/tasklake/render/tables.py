"""Rows as a table of text, on a console that prints text as it is."""

from collections.abc import Sequence
from decimal import Decimal
from typing import IO, Any, NoReturn

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tasklake.text import printable

WIDTH_OFF_TERMINAL = 120
Cells = Sequence[Sequence[str | Text]]
LONGEST_CELL = 400
NARROWEST_TEXT = 10


class _Console(Console):
    def on_broken_pipe(self) -> NoReturn:
        raise BrokenPipeError  # Rich would exit 1, but a reader that has seen enough is no failure.


def console_on(stream: IO[str]) -> Console:
    width = None if stream.isatty() else WIDTH_OFF_TERMINAL
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def print_table(console: Console, headings: Sequence[str], rows: Cells, numeric: Sequence[bool]) -> None:
    """Text gives way to fit the terminal. A number never does: rows that are still too long become blocks."""
    cells = [[Text(cell[:LONGEST_CELL]) if isinstance(cell, str) else cell for cell in row] for row in rows]
    headings = [printable(heading) for heading in headings]
    # A heading is broken over lines only where that keeps the rows from becoming blocks.
    longest_words = [max(heading.split() or [""], key=cell_len) for heading in headings]
    widths = fitted_widths(console, headings, cells, numeric) or fitted_widths(console, longest_words, cells, numeric)
    if widths is None:
        _print_blocks(console, headings, cells)
        return
    total = _total(widths)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), width=total)
    for heading, width, is_numeric in zip(headings, widths, numeric, strict=True):
        table.add_column(Text(heading), width=width, justify="right" if is_numeric else "left")
    for row in cells:
        for cell in row:
            cell.no_wrap, cell.overflow = True, "ellipsis"
        table.add_row(*row)
    print_unpadded(console, table, total)


def print_unpadded(console: Console, table: Table, width: int) -> None:
    """Without the spaces with which Rich fills each line."""
    for segments in console.render_lines(table, console.options.update(width=width), pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)


def fitted_widths(
    console: Console, headings: Sequence[str], rows: Cells, numeric: Sequence[bool], narrowest: int = NARROWEST_TEXT
) -> list[int] | None:
    """Each column's width, or None if the terminal is too narrow even with its text cut."""
    widths = [max([cell_len(heading), *(cell_len(str(row[n])) for row in rows)]) for n, heading in enumerate(headings)]
    while console.is_terminal and _total(widths) > console.width:
        width, widest = max((0 if numeric[n] else width, n) for n, width in enumerate(widths))
        if width <= narrowest:
            return None
        widths[widest] -= 1
    return widths


def _total(widths: list[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)


def _print_blocks(console: Console, headings: Sequence[str], rows: list[list[Text]]) -> None:
    width = max(map(cell_len, headings))
    for row in rows or [[Text() for _ in headings]]:
        lines = [
            Text.assemble((set_cell_size(heading, width + 2), "bold"), cell)
            for heading, cell in zip(headings, row, strict=True)
        ]
        console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)
