import gzip
import io
import json
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter
import xlwt

from samesay import InvalidArgumentError
from samesay_files.importing import read_source

READ_UNDER_A_CAP = """
import json, pathlib, resource, sys
from samesay import InvalidArgumentError
from samesay_files.importing import read_source

used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 150 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for file in pathlib.Path(sys.argv[1]).iterdir():
    limit = {"most_bytes": 2**24} if file.name.startswith("upload") else {}
    try:
        read_source(file.name, file.read_bytes(), **limit)
    except InvalidArgumentError as error:
        print(json.dumps([file.name, str(error)]))
"""


def xlsx(*cells):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for cell in cells:
            sheet.write(*cell)
    return out.getvalue()


def xls(*cells):
    sheet = (book := xlwt.Workbook()).add_sheet("faq")
    for cell in cells:
        sheet.write(*cell)
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(**parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def ods(rows, columns, text="a"):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f'<office:document-content {spaces}><table:table table:name="faq">'
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'office:value-type="string" table:number-columns-repeated="{columns}"><text:p>{text}'
        "</text:p></table:table-cell></table:table-row></table:table></office:document-content>"
    )
    return zipped(
        mimetype="application/vnd.oasis.opendocument.spreadsheet", **{"content.xml": content}
    )


def doubling(first, later):
    lines = (f"a{n + 1}: &a{n + 1} {later.replace('*', f'*a{n}')}" for n in range(25))
    return "\n".join([f"a0: &a0 {first}", *lines])


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_what_is_deeply_nested_or_expands_is_refused_under_a_memory_cap(tmp_path):
    deep, far = "nested past the limit of 32", "cells, past the limit"
    large, aliases = "expands past the limit", "aliases expand past the limit"
    files = {
        "deep.json": ("[" * 10**6, deep),
        "whole.json": ('{"a":' * 500 + "1" + "}" * 500, deep),
        "deep.yml": ("[" * 10**6, deep),
        "dashes.yml": ("- " * 10**6 + "a", deep),
        "chain.yml": (doubling("[a]", "[[*]]"), deep),
        "laughs.yml": (doubling("[a]", "[*, *, *, *]"), aliases),
        "merges.yml": (doubling("{a: b}", "{<<: [*, *, *]}"), aliases),
        "wide.yml": (f"- &a {'a' * 8000}?\n" + "- *a\n" * 10**5, aliases),
        "cycle.yml": ("&a [*a]", "names no earlier value"),
        "ragged.csv": ("q,a" + ",x" * 10**4 + "\n" + "b?\n" * 10**4, far),
        "sparse.xlsx": (xlsx((0, 0, "q"), (10**6, 90, "a")), far),
        "repeats.ods": (ods(10**6, 90), far),
        "spaces.ods": (ods(1, 1, '<text:s text:c="4000000000"/>'), large),
        "upload.csv.gz": (gzip.compress(b"a\n" * 2**20) * 200, large),
        "upload-packed.xlsx": (zipped(sheet=b" " * 2**25), large),
        "upload-shared.xlsx": (xlsx(*((row, 0, "a" * 30_000) for row in range(600))), large),
        "upload-sparse.xls": (xls((0, 0, "q"), (65_535, 255, "a")), far),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    done = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    messages = dict(map(json.loads, done.stdout.splitlines()))
    assert {
        name: messages.get(name)
        for name, (_, cause) in files.items()
        if cause not in messages.get(name, "")
    } == {}


def test_an_upload_is_read_up_to_its_limit_with_no_disk_and_nothing_printed(capsys):
    content = b"question,answer\nWhy?," + b"a" * 1000
    packed, name = gzip.compress(content), "no/such/folder/faq.csv.gz"
    assert read_source(name, packed, most_bytes=len(content)).entries[0].text == "Why?"
    with pytest.raises(InvalidArgumentError, match="expands past the limit of 1,020 bytes"):
        read_source(name, packed, most_bytes=len(content) - 1)
    assert tuple(capsys.readouterr()) == ("", "")
