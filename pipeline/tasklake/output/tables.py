"""Rows as a table of text."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tasklake.text import printable

Row = dict[str, Any]
LONGEST_CELL = 400
NARROWEST_TEXT = 12


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def print_table(
    console: Console, headings: Sequence[str], rows: Sequence[Sequence[str | Text]], numeric: Sequence[bool]
) -> None:
    """Text gives way to fit the terminal. A number never does: a line that is still too long runs past the edge."""
    cells = [[Text(cell[:LONGEST_CELL]) if isinstance(cell, str) else cell for cell in row] for row in rows]
    headings = [printable(heading) for heading in headings]
    widths = [
        max([*map(cell_len, heading.split() or [""]), *(row[n].cell_len for row in cells)])
        for n, heading in enumerate(headings)
    ]
    gaps = 2 * (len(widths) - 1)
    while console.is_terminal and sum(widths) + gaps > console.width:
        width, widest = max((0 if numeric[n] else width, n) for n, width in enumerate(widths))
        if width <= NARROWEST_TEXT:
            break
        widths[widest] -= 1
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), width=sum(widths) + gaps)
    for heading, width, is_numeric in zip(headings, widths, numeric, strict=True):
        table.add_column(Text(heading), width=width, justify="right" if is_numeric else "left")
    for row in cells:
        for cell in row:
            cell.no_wrap, cell.overflow = True, "ellipsis"
        table.add_row(*row)
    options = console.options.update(width=sum(widths) + gaps)
    for segments in console.render_lines(table, options, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)
