import csv
import gzip
import io
import json

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from samesay import Entry, InvalidArgumentError
from samesay_files.entries import read_entries
from samesay_files.labelled import read_pairs, read_queries
from samesay_files.options import FileOptions
from samesay_files.results import write_results

ROWS = [
    ["ID", "Question", "Variants", "Answer", "team"],
    ["007", 'a, b; "c"', "x|y", "two\nlines", "cards"],
    [],
    ["", "", "", "", ""],
    ["8", "Where is the café?", "", "", ""],
]
EXPECTED = [
    Entry("007", 'a, b; "c"', ["x", "y"], "two\nlines", {"team": "cards"}),
    Entry("8", "Where is the café?"),
]
CHINESE = "問題,答案\n我的信用卡遺失了，應該怎麼辦？,請立即打電話給我們的客服中心。\n"
CHINESE += "可以提前還款嗎？,可以，不收手續費。\n"


def table(rows, separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, reader=read_entries, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(tmp_path / name, FileOptions(**options))

    return read


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", [[], [["Questions"], ["Our FAQ, as of May"], []]])
def test_a_table_reads_the_same_however_it_was_saved(read, separator, encoding, title):
    text = table(title + ROWS, separator)
    for ending in ("\n", "\r\n", "\r"):
        assert read("f.csv", text.replace("\n", ending).encode(encoding)) == EXPECTED


def test_each_format_gives_the_same_entries(read):
    first = {"id": "007", "text": EXPECTED[0].text, "variants": ["x", "y"], "answer": "two\nlines"}
    items = [
        first | {"metadata": {"team": "cards"}},
        {"ID": 8, "Question": ROWS[4][1], "answer": None},
    ]
    for name, content in {
        "f.xlsx": workbook(notes=[["Read me"]], faq=[["FAQ"], *ROWS[:4], [8, ROWS[4][1]]]),
        "F.TSV.GZ": gzip.compress(table(ROWS, "\t").encode()),
        "f.txt": "sep=;\n" + table(ROWS, ";"),
        "f.jsonl": "\n\n".join(map(json.dumps, items)),
        "f.json": json.dumps({"version": 2, "questions": items}, indent=2),
        "g.json": f"```json\n{json.dumps(items)}\n```\n",
    }.items():
        assert read(name, content) == EXPECTED, name


@pytest.mark.parametrize("encoding", ["gbk", "big5", "utf-16-le"])
def test_chinese_encodings_are_told_apart(read, encoding):
    assert read("f.csv", CHINESE.encode(encoding)) == read("f.csv", CHINESE)


def pairs_of(entries):
    return [(entry.text, entry.answer) for entry in entries]


def test_a_file_needs_no_header(read):
    expected = [("Can I pay, later?", "Yes."), ("Where are you?", "")]
    assert pairs_of(read("f.csv", table(expected))) == expected
    assert pairs_of(read("f.json", json.dumps(dict(expected)))) == expected
    assert [
        e.id for e in read("f.csv", table([f"0{n}", *row] for n, row in enumerate(expected)))
    ] == ["00", "01"]
    lines = 'Can I pay, later?\n\n"Quoted" words; more\nquestion two\n'
    assert [entry.text for entry in read("f.txt", lines)] == [
        line for line in lines.split("\n") if line
    ]


def test_variants_come_from_repeated_ids_or_from_columns(read):
    expected = [("怎么退款", ["如何退钱", "退款流程"], "答")]
    for text in (
        "编号,问题,答案\n1,怎么退款,答\n1,如何退钱,\n1,退款流程,答\n",
        "标准问（必填）,相似问1,相似问2,答案\n怎么退款,如何退钱,退款流程,答\n",
        "标准问,相似问,答案\n怎么退款,如何退钱,答\n,退款流程,\n",
        "标准问,相似问,答案\n怎么退款,如何退钱,答\n怎么退款,退款流程,答\n",
    ):
        assert [(e.text, e.variants, e.answer) for e in read("f.csv", text)] == expected


@pytest.mark.parametrize(
    "rows",
    [
        "问题,答案\nWhy?,So\nWho?,Us",
        "必填,选填\nWhy?,So\nWho?,Us",
        "Why?,So\nQUESTION,Answer\nWho?,Us",
    ],
)
def test_a_second_header_row_is_no_entry_and_is_reported(read, capsys, rows):
    assert pairs_of(read("f.csv", f"question,answer\n{rows}")) == [("Why?", "So"), ("Who?", "Us")]
    assert "more header rows skipped (line " in capsys.readouterr().err


def test_a_row_whose_other_cells_look_like_names_is_an_entry(read):
    assert pairs_of(read("f.csv", "question,answer,kind\nGrade,A,FAQ\n")) == [("Grade", "A")]


def test_a_merged_answer_belongs_to_each_of_its_rows(read):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["question", "One?", "Two?"])
        sheet.write(0, 1, "answer")
        sheet.merge_range(1, 1, 2, 1, "Both.")
    assert pairs_of(read("f.xlsx", out.getvalue())) == [("One?", "Both."), ("Two?", "Both.")]


def test_ids_made_from_the_text_depend_on_neither_order_nor_spacing(read):
    first, second = read("a.csv", "text\nx z\ny\nx z\n"), read("b.csv", "text\ny\nx\xa0z\n")
    assert len({entry.id for entry in first}) == 3
    assert [entry.id for entry in second] == [first[1].id, first[0].id]


def test_queries_and_pairs_use_the_same_reader(read):
    queries = read("q.xlsx", workbook(a=[["Query", "Expected"], ["a", 7], ["b", ""]]), read_queries)
    assert [(query.text, query.relevant) for query in queries] == [("a", ["7"]), ("b", [])]
    assert read("p.tsv", '"x\tb" c\t1\nd\te\t0\n', read_pairs) == [('"x', 'b" c', 1), ("d", "e", 0)]


def test_labels_that_are_mostly_empty_are_still_the_labels(read, capsys):
    queries = read("q.csv", "id,text,relevant\n1,a,x\n2,b,\n3,c,\n", read_queries)
    assert [query.relevant for query in queries] == [["x"], [], []]
    printed = capsys.readouterr()
    assert (printed.out, "relevant  <- relevant" in printed.err) == ("", True)


@pytest.mark.parametrize(
    ("name", "content", "flag", "options", "first"),
    [
        (
            "f.csv",
            "Frage,Antwort\nWo?,Hier\n",
            "--column text=NAME",
            {"column": ["text=frage"]},
            "Wo?",
        ),
        ("f.csv", "Hours,Nine to five\nPrices,Low\n", "--no-header", {"no_header": True}, "Hours"),
        ("f.csv", "Why?\nOh, when?\nWho?\n", "--separator none", {"separator": "none"}, "Why?"),
        ("f.csv", "a?,b;c\nd?,e;f\n", "--separator", {"separator": ";"}, "a?,b"),
        ("f.csv", "text,answer\n,a\nb,c\n", "--skip-blank", {"skip_blank": True}, "b"),
        ("f.csv", "id,text,answer\n1,a,x\n1,b,y\n", "--column id=", {"column": ["id="]}, "a"),
        ("f.tsv", 'q\ta\n"Why\tb\nc"\td\n', "--quoting none", {"quoting": "none"}, '"Why'),
        ("f.tsv", 'q\ta\n"Why\tb\nc"\td\n', "--quoting csv", {"quoting": "csv"}, "Why\tb\nc"),
        ("f.csv", "text,Text\na,b\n", "--column text=NAME", {"column": ["text=2"]}, "b"),
        ("f.xlsx", workbook(a=[["q"], ["x"]], b=[["q"], ["y"]]), "--sheet", {"sheet": "b"}, "y"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(
    read, name, content, flag, options, first
):
    with pytest.raises(InvalidArgumentError, match=flag):
        read(name, content)
    assert read(name, content, **options)[0].text == first


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f.csv", "id,text\n1,a\n2, \n", "line 3: 'text' is blank"),
        ("f.csv", "id,text\n1,a,b\n", "line 2: 3 cells under a header of 2"),
        ("f.csv", 'id,text\n1,"a\n2,b\n', "line 2: not CSV"),
        ("f.csv", "id,text\n", "has no rows"),
        ("f.jsonl", '{"text": "a"}\n{"text"\n{"text": "b"}', "line 2: not JSON"),
        ("f.jsonl", '{"text": "a", "text": "b"}', "comes twice"),
        ("f.json", "[1]", "item 1: each item must be"),
        ("f.jsonl.gz", gzip.compress(b'{"text": "a"}')[:-4], "not a whole gzip file"),
        ("f.xlsx", "text", "not a whole workbook"),
        ("f.tsv", 'q\ta\nFees?\t"These:\nSmall\t5\nLarge\t9"\n', 'line 2: a " opens'),
        ("f.tsv", 'q\ta\nPark?\tHere\n"Size?\t27"\n', 'line 3: a " opens'),
        ("f.tsv", 'q\n"Sign?\nPark?\nIs it 27"\n', 'line 2: a " opens'),
        (
            "f.csv",
            "question,answer\nWhy?,So\nanswer,question\nNo,Now?\n",
            "line 3 is another header",
        ),
        ("f.json", '{"error": "token expired"}', "holds an error message"),
        ("f.csv", '{"message": "Forbidden", "code": 403}', "holds an error message"),
        ("f.csv", "<!DOCTYPE html>\n<html>\n<h1>Sign in</h1>\n</html>\n", "holds a web page"),
        ("f.pdf", "", "must be Excel, CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_line(read, name, content, cause):
    with pytest.raises(InvalidArgumentError) as failure:
        read(name, content)
    assert cause in str(failure.value)


def test_results_keep_text_as_text(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-2", "\t+x", "007", '问题, "引号"\n换行']
    for name in ("r.csv", "r.xlsx", "r.jsonl"):
        write_results(
            tmp_path / name, ["text", "score"], [{"text": t, "score": -0.5} for t in texts]
        )
    sheet = CalamineWorkbook.from_path(tmp_path / "r.xlsx").get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.to_python()[1:] == [[text, -0.5] for text in texts]
    content = (tmp_path / "r.csv").read_bytes().decode()
    assert content.startswith("\ufeff")
    guarded = [f"'{text}" for text in texts[:4]] + texts[4:]
    assert list(csv.reader(io.StringIO(content)))[1:] == [[text, "-0.5"] for text in guarded]
    assert [
        json.loads(line)["text"] for line in (tmp_path / "r.jsonl").read_text().splitlines()
    ] == texts
