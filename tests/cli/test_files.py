import gzip

import pytest

from samesay import Entry, InvalidArgumentError
from samesay_cli.entry_files import read_entries

CSV = 'ID,Question,Variants,Answer,team\n007,"a, b",x|y,"two\nlines",cards\n\n,,,,\n8,问题,,,\n'
JSONL = (
    '{"id": "007", "text": "a, b", "variants": ["x", "y"], "answer": "two\\nlines", '
    '"metadata": {"team": "cards"}}\n\n{"id": 8, "question": "问题", "answer": null}\n'
)
EXPECTED = [Entry("007", "a, b", ["x", "y"], "two\nlines", {"team": "cards"}), Entry("8", "问题")]


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_entries(tmp_path / name)

    return read


@pytest.mark.parametrize(("name", "text"), [("faq.csv", CSV), ("FAQ.JSONL", JSONL)])
def test_a_file_reads_the_same_however_it_was_saved(read, name, text):
    assert read(name, text) == EXPECTED
    assert read(name, "\ufeff" + text.replace("\n", "\r\n")) == EXPECTED
    assert read(name + ".gz", gzip.compress(text.encode())) == EXPECTED


def test_ids_made_from_the_text_do_not_depend_on_the_order_of_rows(read):
    first, second = read("a.csv", "text\nx\ny\nx\n"), read("b.csv", "text\ny\nx\n")
    assert len({entry.id for entry in first}) == 3
    assert second == [first[1], first[0]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f.csv", "id,text\n1,a\n2, \n", "line 3: text is blank"),
        ("f.csv", "id,text\n1,a\n1,b\n", "line 3: the id '1' is also at"),
        ("f.csv", "id,text\n1,a,b\n", "line 2: 3 cells under a header of 2"),
        ("f.csv", 'id,text\n1,"a\n2,b\n', "line 2: not CSV"),
        ("f.csv", "one,two\n1,a\n", "no column named text or question"),
        ("f.csv", "id,text\n", "has no entries"),
        ("f.csv", "text\n问题\n".encode("gbk"), "line 2: not UTF-8"),
        ("f.jsonl", '{"text": "a"}\n{"text"\n', "line 2: not JSON"),
        ("f.jsonl", "[1]", "line 1: each line must be a JSON object"),
        ("f.jsonl.gz", gzip.compress(b'{"text": "a"}')[:-4], "not a whole gzip file"),
        ("f.pdf", "", "must be a .csv or .jsonl file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_line(read, name, content, cause):
    with pytest.raises(InvalidArgumentError) as failure:
        read(name, content)
    assert cause in str(failure.value)
