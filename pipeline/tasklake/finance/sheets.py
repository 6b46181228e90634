"""Sheets that are laid out to be read and printed."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from tasklake.pricing.cells import DECIMALS
from tasklake.render.xlsx import write_cell

MONEY, COUNT, RATE, SHARE, TEXT = "$#,##0.00;-$#,##0.00", "#,##0", "$#,##0.00######", "0.0#%", "General"
UNKNOWN = "unknown"
NARROWEST_COLUMN, WIDEST_COLUMN, WIDTH_OF_PROSE = 10, 90, 110
RIGHT: dict[str, Any] = {"align": "right"}
HEADING = {"bold": True, "bottom": 1, "bg_color": "#E8EDF3", "text_wrap": True}
TOTAL = {"bold": True, "top": 1}


class Column(NamedTuple):
    heading: str
    format: str
    cells: Sequence[Any]
    # What the first column has in the row of totals.
    total_name: str = "Total"


class Table(NamedTuple):
    name: str
    titles: Sequence[str]
    columns: Sequence[Column]
    has_total: bool = True


def money_format(currency: str) -> str:
    return MONEY if currency == "USD" else f'#,##{0:.{DECIMALS[currency]}f} "{currency}"'


def add_table(book: Any, table: Table) -> None:
    """The total of a column is the sum of the numbers shown in it."""
    name, titles, columns, has_total = table
    sheet, top = _add_sheet(book, name, titles), len(titles) + 1
    for place, column in enumerate(columns):
        cells = [*column.cells, _total(column, place)] if has_total else column.cells
        look = {"num_format": column.format} | ({"align": "left", "indent": 1} if column.format == TEXT else RIGHT)
        write_cell(sheet, top, place, column.heading, book.add_format(look | HEADING))
        usual, last = book.add_format(look), book.add_format(look | TOTAL if has_total else look)
        for number, cell in enumerate(cells, 1):
            format = last if number == len(cells) else usual
            write_cell(sheet, top + number, place, "" if cell is None else cell, format)
        sheet.set_column(place, place, _width(column._replace(cells=cells)))
    sheet.set_row(top, 32)
    sheet.freeze_panes(top + 1, 0)
    sheet.repeat_rows(top)


def add_prose(book: Any, name: str, titles: Sequence[str], entries: Sequence[tuple[str, str]]) -> None:
    sheet = _add_sheet(book, name, titles)
    bold, wrapped = (book.add_format({"valign": "top", key: True}) for key in ("bold", "text_wrap"))
    sheet.set_column(0, 0, 18)
    sheet.set_column(1, 1, WIDTH_OF_PROSE)
    for row, (subject, text) in enumerate(entries, len(titles) + 1):
        write_cell(sheet, row, 0, subject, bold)
        write_cell(sheet, row, 1, text, wrapped)
        sheet.set_row(row, min(400, 15 * (len(text) // WIDTH_OF_PROSE + 1) + 3))


def _add_sheet(book: Any, name: str, titles: Sequence[str]) -> Any:
    sheet = book.add_worksheet(name)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for row, title in enumerate(titles):
        look = {"font_color": "#555555"} if row else {"bold": True, "font_size": 14}
        write_cell(sheet, row, 0, title, book.add_format(look))
    return sheet


def _width(column: Column) -> int:
    """A heading has two lines, and a number needs room for its separators."""
    widths = (len(str(cell)) + 4 if column.format == TEXT else len(str(cell)) * 4 // 3 + 4 for cell in column.cells)
    words = (len(word) + 3 for word in column.heading.split())
    return min(WIDEST_COLUMN, max(NARROWEST_COLUMN, len(column.heading) // 2 + 4, *words, *widths))


def _total(column: Column, place: int) -> Any:
    if column.format == TEXT:
        return None if place else column.total_name
    numbers = [cell for cell in column.cells if isinstance(cell, int | Decimal)]
    return sum(numbers) if numbers or not column.cells else column.cells[0]
