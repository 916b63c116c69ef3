import gzip
import io
import struct
import zipfile
from xml.sax.saxutils import escape

import pytest
import xlsxwriter
import xlwt

from samesay import Entry, InvalidArgumentError
from samesay_files.entries import read_entries
from samesay_files.number_formats import formatted

# A number is given with its format, and with what a spreadsheet shows for it.
ROWS = [["id", "question", "answer"], [(7, "General", "7"), "怎么退款？", "Ask us & wait."]]
SHOWN = [
    ["question", "answer"],
    ["Rate?", (0.035, "0.0%", "3.5%")],
    ["Fee?", (12.5, '"$"#,##0.00', "$12.50")],
    ["Zip?", (2134, "00000", "02134")],
]


def xlsx(rows, merges=(), **others):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet("faq")
        for merge in merges:
            sheet.merge_range(*merge, "")
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if isinstance(cell, tuple):
                    sheet.write(row, column, cell[0], book.add_format({"num_format": cell[1]}))
                elif cell == "#N/A":
                    sheet.write_formula(row, column, "=NA()", None, cell)
                else:
                    sheet.write(row, column, cell)
        for name, cells in others.items():
            book.add_worksheet(name).write_row(0, 0, cells)
    return out.getvalue()


def xls(rows, merges=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("faq", cell_overwrite_ok=True)
    for top, left, bottom, right in merges:
        sheet.merge(top, bottom, left, right)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if isinstance(cell, tuple):
                sheet.write(row, column, cell[0], xlwt.easyxf(num_format_str=cell[1]))
            elif cell == "#N/A":
                sheet.row(row).set_cell_error(column, 0x2A)
            else:
                sheet.write(row, column, cell)
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def ods(rows, merges=()):
    spans = {
        (top, left): f'table:number-rows-spanned="{bottom - top + 1}" '
        f'table:number-columns-spanned="{right - left + 1}"'
        for top, left, bottom, right in merges
    }

    def element(cell, span):
        kind = 'office:value-type="string"'
        if isinstance(cell, tuple):
            kind, cell = f'office:value-type="float" office:value="{cell[0]}"', cell[2]
        elif cell == "#N/A":
            kind += ' office:string-value="" calcext:value-type="error"'
        return f"<table:table-cell {kind} {span}><text:p>{escape(cell)}</text:p></table:table-cell>"

    body = "".join(
        "<table:table-row>"
        + "".join(element(cell, spans.get((row, n), "")) for n, cell in enumerate(cells))
        + '<table:table-cell table:number-columns-repeated="1000"/></table:table-row>'
        for row, cells in enumerate(rows)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    spaces += (
        ' xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="faq">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def xlsb(rows):
    """Only the records that a reader needs, since no well-kept library writes this format."""

    def record(kind, body=b""):
        start = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*start, len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    size = struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)
    sheet = record(129) + record(148, size) + record(145)
    for row, cells in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", row))
        for column, cell in enumerate(cells):
            kind, value = (
                (6, string(cell)) if cell == str(cell) else (5, struct.pack("<d", cell[0]))
            )
            sheet += record(kind, struct.pack("<2I", column, 0) + value)
    listed = record(156, struct.pack("<2I", 0, 1) + string("rId1") + string("faq"))
    relation = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    return zipped(
        {
            "_rels/.rels": relation.format(f"{kinds}/officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": record(131) + record(143) + listed + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": relation.format(
                f"{kinds}/worksheet", "worksheets/sheet1.bin"
            ),
            "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
        }
    )


WRITERS = {"xlsx": xlsx, "xlsm": xlsx, "xlsb": xlsb, "xls": xls, "ods": ods}
with_formats = pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])


@pytest.fixture
def read(tmp_path):
    def read(ending, *arguments, **others):
        (file := tmp_path / f"f.{ending}").write_bytes(WRITERS[ending](*arguments, **others))
        return [(entry.text, entry.answer) for entry in read_entries(file)]

    return read


@pytest.mark.parametrize("ending", WRITERS)
def test_every_kind_of_workbook_is_read_plain_or_gzipped(tmp_path, ending):
    content = WRITERS[ending](ROWS)
    for name, own in {f"f.{ending}": content, f"f.{ending}.gz": gzip.compress(content)}.items():
        (tmp_path / name).write_bytes(own)
        assert read_entries(tmp_path / name) == [Entry("7", "怎么退款？", [], "Ask us & wait.")]


@with_formats
def test_numbers_are_read_as_the_sheet_shows_them(read, ending):
    assert read(ending, SHOWN) == [("Rate?", "3.5%"), ("Fee?", "$12.50"), ("Zip?", "02134")]


def test_the_built_in_accounting_format_is_read(read):
    assert read("xlsx", [["question", "answer"], ["Fee?", (12.5, 44, "")]]) == [("Fee?", "$12.50")]


def test_a_workbook_whose_formats_cannot_be_read_says_so(read, capsys):
    assert read("xlsb", SHOWN)[0] == ("Rate?", "0.035")
    assert "cell B2 are read without their formats" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (2.675, "0.00", "2.68"),
        (0.5, "#.##", ".5"),
        (1234567.0, "#,##0", "1,234,567"),
        (1234567.0, '0.0,,"M"', "1.2M"),
        (-1234.0, "#,##0_);[Red](#,##0)", "(1,234)"),
        (-12.5, "[$€-407]0.00", "-€12.50"),
        (-0.001, "0.0", "0.0"),
        (0.0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$-"),
        (30.0, 'General" 元"', "30 元"),
        (7.0, "@", "7"),
        (21341234.0, "00000\\-0000", "02134-1234"),
        (6175550100.0, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(617) 555-0100"),
        (5550100.0, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0100"),
    ],
)
def test_a_number_format_gives_what_excel_shows(number, code, shown):
    assert formatted(number, code) == shown


@pytest.mark.parametrize("code", ["# ?/?", "0.00E+00", "[DBNum2]General"])
def test_a_number_format_that_cannot_be_written_names_its_cell(read, code):
    with pytest.raises(InvalidArgumentError, match="cell B2 has the number format"):
        read("xlsx", [["question", "answer"], ["How much?", (0.5, code, "")]])


@with_formats
def test_an_error_is_refused_in_a_fields_column_and_passed_in_another(read, ending):
    with pytest.raises(InvalidArgumentError, match="cell B2 shows the error #N/A"):
        read(ending, [["question", "answer"], ["Fee?", "#N/A"]])
    assert read(ending, [["question", "lookup"], ["Fee?", "#N/A"]]) == [("Fee?", "")]


def test_sheets_that_are_not_read_are_named(read, capsys):
    assert len(read("xlsx", SHOWN, more=["When?", "Now."], empty=[])) == 3
    assert "other sheets not read ('more';" in capsys.readouterr().err


@with_formats
def test_merged_titles_and_headers_are_no_entries(read, capsys, ending):
    rows = [["question", "answer"], ["", "in English"], ["Billing", ""], ["One?", "Both."]]
    rows += [["Two?", ""], ["Three?", ""]]
    merges = [(0, 0, 1, 0), (2, 0, 2, 1), (3, 1, 4, 1), (5, 0, 5, 1)]
    assert read(ending, rows, merges) == [("One?", "Both."), ("Two?", "Both."), ("Three?", "")]
    assert "merged titles skipped (row 3), more header rows skipped (row 2)" in (
        capsys.readouterr().err
    )


def test_cells_that_are_all_merged_alike_are_entries(read):
    rows = [["question", "", "answer"], ["Hours", "", ""], ["Prices", "", "Low"]]
    merges = [(row, 0, row, 1) for row in range(3)]
    assert read("xlsx", rows, merges) == [("Hours", ""), ("Prices", "Low")]
