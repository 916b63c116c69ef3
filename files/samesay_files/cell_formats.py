"""Reads the number formats of an Excel sheet's cells, which calamine does not give."""

import io
import warnings
from contextlib import closing

Cell = tuple[int, int]
"""A row and a column, counted from 0."""


def of_xlsx(content: bytes, sheet_name: str) -> dict[Cell, str]:
    import openpyxl  # type: ignore[import-untyped]

    with (
        warnings.catch_warnings(action="ignore"),  # about the parts that it would not save
        closing(
            openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        ) as book,
    ):
        sheet = book[sheet_name]
        sheet.reset_dimensions()  # some programs record them wrongly
        # openpyxl 3.1 lists the built-in Accounting format with no ";" between its sections.
        return {
            (cell.row - 1, cell.column - 1): cell.number_format.replace(")_(", ");_(")
            for row in sheet.iter_rows()
            for cell in row
            if isinstance(cell.value, int | float)
        }


def of_xls(content: bytes, sheet_name: str) -> dict[Cell, str]:
    import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    return {
        (row, column): book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        for row, cells in enumerate(book.sheet_by_name(sheet_name).get_rows())
        for column, cell in enumerate(cells)
        if cell.ctype == xlrd.XL_CELL_NUMBER
    }
