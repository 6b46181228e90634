"""Excel workbooks: the rows on the first sheet, and the notes on a second."""

import io
import math
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from tasklake.errors import UsageError
from tasklake.render.cells import Relation, trimmed
from tasklake.text import printable, printable_lines

MAX_ROWS = 1_048_575
MAX_CELL_CHARACTERS = 32_767
# Excel keeps 15 digits of a number, and silently zeroes the rest.
FIRST_INEXACT = 10**15
WIDEST_NUMBER = 26
CAUTION, CAUTION_WIDTH = {"bold": True, "font_color": "#B42318", "text_wrap": True}, 70
USE_PARQUET = "Use --format parquet, or narrow it with filters or --limit."


@contextmanager
def new_workbook(path: Path, *, constant_memory: bool = False) -> Iterator[Any]:
    """Saved when the block ends well. A full disk raises a plain OSError."""
    # Zipped in memory, since a zip file that could not be written prints a traceback when it is collected.
    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory() as parts:
        options = {"constant_memory": constant_memory, "remove_timezone": True, "tmpdir": parts}
        yield (book := xlsxwriter.Workbook(zipped, options))
        try:
            book.close()
        except FileCreateError as error:
            (cause,) = error.args
            traceback.clear_frames(cause.__traceback__)  # Lets the zip file close before its buffer does.
            raise cause from None
    path.write_bytes(zipped.getvalue())


def page_wide_sheet(book: Any, name: str) -> Any:
    """A sheet that prints one page wide, however many columns it has."""
    sheet = book.add_worksheet(name)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def write_xlsx(relation: Relation, path: Path, notes: Sequence[str], cautions: Sequence[str] = ()) -> None:
    """The cautions stand beside the headings, where they move no row that a program reads."""
    if relation.limit(MAX_ROWS + 1).count("*").fetchall()[0][0] > MAX_ROWS:
        raise UsageError(f"The result has more than the {MAX_ROWS:,} rows that fit on an Excel sheet. {USE_PARQUET}")
    with new_workbook(path, constant_memory=True) as book:
        sheet, bold = page_wide_sheet(book, "Report"), book.add_format({"bold": True, "bottom": 1})
        formats, widths = [], []
        for column, (name, kind) in enumerate(zip(relation.columns, map(str, relation.types), strict=True)):
            formats.append(book.add_format({"num_format": _number_format(name, kind)}))
            widths.append(max(len(name) + 4, 24 if kind.startswith(("VARCHAR", "TIME")) else 14))
            sheet.write_string(0, column, name, bold)
        if cautions:
            write_cell(sheet, 0, len(formats), " ".join(cautions), book.add_format(CAUTION))
            sheet.set_column(len(formats), len(formats), CAUTION_WIDTH)
            # That cell may lie beyond the screen, and Excel shows this hint as soon as the sheet opens.
            sheet.data_validation(0, 0, 0, 0, {"validate": "any", "input_message": printable(cautions[0])[:255]})
        number = 0
        for number, row in enumerate(relation.iter_rows(), 1):
            for column, value in enumerate(row):
                if value is not None:
                    write_cell(sheet, number, column, value, formats[column])
                    widths[column] = max(widths[column], _room_for(value))
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.autofilter(0, 0, number, len(formats) - 1)
        if notes:
            second = page_wide_sheet(book, "Notes")
            second.set_column(0, 0, 130, book.add_format({"text_wrap": True, "valign": "top"}))
            for number, note in enumerate(notes):
                write_cell(second, number, 0, note, None)


def _number_format(name: str, kind: str) -> str:
    if kind == "DATE":
        return "yyyy-mm-dd"
    if kind.startswith("TIMESTAMP"):
        return "yyyy-mm-dd hh:mm:ss"
    if name.endswith(("_usd", "amount")):
        return "#,##0.00##"
    if kind == "DOUBLE" and name.endswith(("_share", "_rate", "share_of_root")):
        return "0.0%"
    return "#,##0" if "INT" in kind else "General"


def _room_for(value: Any) -> int:
    """Excel shows #### for a number that is wider than its column. Text is only cut."""
    if not _fits_a_number_cell(value) or abs(value) < 100_000:
        return 0
    return min(len(f"{value:,.4f}") + 1, WIDEST_NUMBER)


def write_cell(sheet: Any, row: int, column: int, value: Any, format: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _fits_a_number_cell(value):
        sheet.write_number(row, column, float(value), format)
    elif isinstance(value, date | datetime) and value.year > 1900:
        sheet.write_datetime(row, column, value, format)
    else:
        text = printable_lines(str(trimmed(value) if isinstance(value, Decimal) else value))
        if len(text) > MAX_CELL_CHARACTERS:
            raise UsageError(f"Row {row} has text past the {MAX_CELL_CHARACTERS:,} characters of a cell. {USE_PARQUET}")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it into the sheet unescaped.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *filter(None, [format]))
        else:
            sheet.write_string(row, column, text, format)


def _fits_a_number_cell(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and -FIRST_INEXACT < value < FIRST_INEXACT
