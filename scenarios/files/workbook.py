"""The rows of an Excel workbook's sheet, as text."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

from scenarios.errors import InputError, suggest
from scenarios.files.csvfile import Rows
from scenarios.files.header import FIRST_ROWS, is_number

Sheet = str | int | None
"""A sheet's name, or its position from 1. None is the first that holds anything."""


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: cannot read this kind of spreadsheet; save it as .xlsx or CSV")
    return path.suffix.lower() in (".xlsx", ".xlsm")


def sheet_names(path: Path) -> list[str]:
    """Of the sheets that are shown and hold anything."""
    with closing(_open(path, values=False)) as book:
        return [
            sheet.title
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
            and any(cell.value is not None for row in _rows(path, sheet) for cell in row)
        ]


def has_numbers(path: Path, name: str) -> bool:
    """Which a cover sheet has not."""
    return any(is_number(cell) for _, row in islice(sheet_rows(path, name), FIRST_ROWS) for cell in row)


def find_sheet(path: Path, sheet: Sheet) -> str:
    if sheet is None:
        for name in sheet_names(path):
            return name
        raise InputError(f"{path}: the file is empty")
    with closing(_open(path, values=False)) as book:
        names = [each.title for each in book.worksheets]
    for name in names:
        if name.strip().casefold() == str(sheet).strip().casefold():
            return name
    if isinstance(sheet, int) and 1 <= sheet <= len(names):
        return names[sheet - 1]
    raise InputError(f"{path}: there is no sheet '{sheet}'; {suggest(str(sheet), names)}")


def sheet_rows(path: Path, name: str) -> Rows:
    """A formula gives its saved value. One with none stays a formula, so as not to pass for a blank."""
    with ExitStack() as stack:
        book, saved = stack.enter_context(closing(_open(path, values=False))), None
        for number, row in enumerate(_rows(path, book[name]), 1):
            cells = [_text(cell.value) for cell in row]
            if any(cell.data_type == "f" for cell in row):
                if saved is None:
                    values = stack.enter_context(closing(_open(path, values=True)))
                    saved = enumerate(_rows(path, values[name]), 1)
                for index, cell in enumerate(next(each for at, each in saved if at == number)):
                    if cell.value is not None or cell.data_type != "n":
                        cells[index] = _text(cell.value)
            yield number, cells


def _text(value: Any) -> str:
    return "" if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")


def _open(path: Path, values: bool) -> Any:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which are not read
    try:
        return openpyxl.load_workbook(path, read_only=True, data_only=values, keep_links=False)
    except Exception as error:  # it lets through whatever its ZIP and XML readers raise
        raise _damaged(path, error) from None


def _rows(path: Path, sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state a size that is too small
    try:
        yield from sheet.iter_rows()
    except Exception as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: not an Excel workbook, or a damaged or encrypted one ({error})")
