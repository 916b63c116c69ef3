"""Reads the number formats of an Excel sheet's cells, which calamine does not give."""

import io
import warnings
import zipfile
from collections import defaultdict
from contextlib import closing
from xml.etree import ElementTree

_GENERAL_AND_TEXT = {"0", "49"}

Cell = tuple[int, int]
"""A row and a column, counted from 0."""


def of_xlsx(content: bytes, sheet_name: str) -> dict[Cell, str]:
    if not _has_number_formats(content):
        return {}
    from openpyxl.reader.excel import ExcelReader  # type: ignore[import-untyped]

    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True)
    # Loading the texts, which are not needed here, would take most of the time.
    reader.read_strings, reader.shared_strings = lambda: None, defaultdict(str)
    # It warns about the parts that it would not save.
    with warnings.catch_warnings(action="ignore"), closing(reader.archive):
        reader.read()
        sheet = reader.wb[sheet_name]
        sheet.reset_dimensions()  # some programs record them wrongly
        # openpyxl 3.1 lists the built-in Accounting format with no ";" between its sections.
        return {
            (cell.row - 1, cell.column - 1): cell.number_format.replace(")_(", ");_(")
            for row in sheet.iter_rows()
            for cell in row
            if isinstance(cell.value, int | float)
        }


def _has_number_formats(content: bytes) -> bool:
    if "xl/styles.xml" not in (archive := zipfile.ZipFile(io.BytesIO(content))).namelist():
        return True  # for openpyxl to find out
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    used = {own.get("numFmtId", "0") for own in styles.iterfind("{*}cellXfs/{*}xf")}
    redefined = {own.get("numFmtId") for own in styles.iterfind("{*}numFmts/{*}numFmt")}
    return not used <= _GENERAL_AND_TEXT - redefined


def of_xls(content: bytes, sheet_name: str) -> dict[Cell, str]:
    import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    return {
        (row, column): book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        for row, cells in enumerate(book.sheet_by_name(sheet_name).get_rows())
        for column, cell in enumerate(cells)
        if cell.ctype == xlrd.XL_CELL_NUMBER
    }
