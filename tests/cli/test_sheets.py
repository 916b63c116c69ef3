import csv
import io
import json
from dataclasses import asdict, replace

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samesay import Entry, InvalidArgumentError
from samesay.checks import check_text
from samesay_files.importing import read_source
from samesay_files.sheets import sheet_of
from support.servers import run_command

PIECES = [
    *" \n\r\t|\"'\\,;\x01\x1a\x85\xa0\u2028\ufeff\uffff=+-@01a问😀",
    *("##", "[1]", '["a"]', "{}", "007", "1e5", "2026-03-01", "TRUE", "null", "NaN", "#N/A"),
    *("_x000D_", "_x005F", "<r>", "</r>", "\\n", "```", "\r\n", " (text or JSON)", "Q: ", "A: "),
    *("id", "question", "answer", "metadata", "title", "Required", "QnaId", "team", "tag"),
]
ANY_CHARACTER = st.characters(codec="utf-8", exclude_characters="\0")
STRINGS = st.lists(st.sampled_from(PIECES), max_size=3).map("".join) | st.text(
    ANY_CHARACTER, max_size=4
)


def is_text(text):
    try:
        return bool(check_text(text, "text"))
    except InvalidArgumentError:
        return False


TEXTS = STRINGS.map(lambda text: text if is_text(text) else f"{text}x{text}")
NUMBERS = st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False)
SCALARS = STRINGS | NUMBERS | st.booleans() | st.none()
VALUES = SCALARS | st.lists(SCALARS | st.dictionaries(STRINGS, SCALARS, max_size=2), max_size=2)
METADATA = st.dictionaries(st.just("team") | STRINGS, VALUES, max_size=3)
ENTRIES = st.builds(Entry, TEXTS, TEXTS, st.lists(TEXTS, max_size=3), STRINGS, METADATA)

FAQ = [
    Entry("007", "When do you open?", ["Hours?", "几点开门"], "- Nine\n- Ten", {"team": "desk"}),
    Entry("8", "=1+1", [], "Two.", {"tier": 2, "open": True}),
]


def exactly(entries):
    return json.dumps(list(map(asdict, entries)), sort_keys=True)


def read_back(entries, sheet_format):
    return read_source(f"faq.{sheet_format}", sheet_of(entries, sheet_format)).entries


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.lists(ENTRIES, min_size=1, max_size=3, unique_by=lambda entry: entry.id))
def test_any_entries_come_back_from_a_sheet_exactly(entries):
    for sheet_format in ("xlsx", "csv"):
        assert exactly(read_back(entries, sheet_format)) == exactly(entries)


@pytest.mark.parametrize("sheet_format", ["xlsx", "csv"])
def test_each_awkward_text_comes_back_in_every_field(sheet_format):
    texts = [text for piece in PIECES for text in (piece, f"a{piece}b") if is_text(text)]
    entries = [Entry(text, text, [text], text, {text: text, "team": text}) for text in texts]
    assert exactly(read_back(entries, sheet_format)) == exactly(entries)


def test_a_workbook_shows_plain_text_and_takes_a_persons_edits():
    book = openpyxl.load_workbook(io.BytesIO(sheet_of(FAQ, "xlsx")))
    sheet = book.active
    assert list(sheet.values) == [
        (
            "id",
            "question",
            "variants",
            "answer",
            "open (text or JSON)",
            "team",
            "tier (text or JSON)",
        ),
        ("007", "When do you open?", "Hours?\n几点开门", "- Nine\n- Ten", None, "desk", None),
        ("8", "=1+1", None, "Two.", "true", None, "2"),
    ]
    assert (sheet["B3"].data_type, sheet["B3"].number_format) == ("s", "@")
    sheet["D3"], sheet["E3"], sheet["G3"] = '"Two", we say', False, 3
    sheet.append([None, "Is it new?", None, "Yes.", None, None, "gold"])
    book.save(saved := io.BytesIO())
    first, second, new = read_source("faq.xlsx", saved.getvalue()).entries
    edited = replace(FAQ[1], answer='"Two", we say', metadata={"tier": 3, "open": False})
    assert exactly([first, second]) == exactly([FAQ[0], edited])
    assert (new.text, new.metadata) == ("Is it new?", {"tier": "gold"})


def test_a_csv_has_no_cell_that_excel_would_run_or_convert():
    texts = ["=1+1", "@SUM(A1)", "+1", "-a", " =1", "\t=1", "007", "1e5", "3/4", "1" * 16, "true"]
    entries = [Entry(text, text, [text], text, {"k": text, text: 1}) for text in texts]
    _, *rows = csv.reader(io.StringIO(sheet_of(entries, "csv").decode("utf-8-sig")))
    assert {cell[0] for row in rows for cell in row} == {'"', "[", "{"}


def test_what_excel_cannot_hold_is_refused_by_its_entry():
    entries = [*FAQ, Entry("long", "Why?", answer="😀" * 16_384)]
    with pytest.raises(InvalidArgumentError, match=r"'long' needs 32,768 .* 'answer'"):
        sheet_of(entries, "xlsx")
    assert read_back(entries, "csv") == entries


def test_dump_writes_a_sheet_but_never_over_a_whole_dump(server, run, make_collection, tmp_path):
    target = "--collection", make_collection(*FAQ).name
    done = run_command("dump", *target, "--out", tmp_path / "faq.xlsx", "--server", server.address)
    assert "holds no settings, tuning or feedback" in done.stderr
    (report,) = run("import", "faq.xlsx", *target, "--sync")
    assert [report[key] for key in ("entries", "added", "changed", "deleted")] == [2, 0, 0, 0]

    old = "".join(json.dumps(line) + "\n" for line in run("dump", *target)).encode()
    (tmp_path / "old.csv").write_bytes(old)
    assert "no settings, tuning or feedback" in run("dump", *target, "--out", "old.csv", status=2)
    assert (tmp_path / "old.csv").read_bytes() == old
    assert [read_source(name, old).dump.entries for name in ("a.csv", "a.xlsx", "a.bak")] == [
        FAQ
    ] * 3
