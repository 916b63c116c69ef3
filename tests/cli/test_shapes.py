import io
import json
import random
import re
import subprocess
from pathlib import Path

import pytest
import xlsxwriter

from samesay import Entry, InvalidArgumentError
from samesay_files.importing import read_source
from samesay_files.labelled import read_queries
from samesay_files.options import FileOptions
from support.servers import COMMAND

OPEN, HOURS, NINE = "When do you open?", "What are your hours?", "At nine."
PARK, BEHIND = "Where can I park?", "Behind the shop."
FIRST, SECOND = {"question": OPEN, "answer": NINE}, {"question": PARK, "answer": BEHIND}
PAIRS = [(OPEN, [], NINE), (PARK, [], BEHIND)]
WORDED = [(OPEN, [HOURS], NINE), (PARK, [], BEHIND)]
MAXKB = "分段标题（选填）", "分段内容（必填，问题答案）", "问题（选填，单元格内一行一个）"


def source(name, content, **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False)
    content = content.encode() if isinstance(content, str) else content
    return read_source(name, content, FileOptions(**options))


def read(name, content, **options):
    return [(e.text, e.variants, e.answer) for e in source(name, content, **options).entries]


def notes(name, content):
    return ", ".join(source(name, content).table.notes)


def workbook(**sheets):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


IN_CATEGORIES = [
    (
        "f.json",
        [
            {"title": "Visit", "items": [FIRST]},
            {"title": "Empty", "items": []},
            {"title": "Cars", "items": [SECOND]},
        ],
    ),
    (
        "f.json",
        {
            "title": "Our FAQ",
            "tags": ["shop"],
            "faq": [
                {"id": 1, "categoryName": "Visit", "questions": [FIRST]},
                {"id": 2, "categoryName": "Cars", "questions": [SECOND]},
            ],
        },
    ),
    ("f.json", {"Visit": [FIRST], "Cars": [SECOND]}),
    ("f.json", {"data": {"Visit": {OPEN: NINE}, "Cars": {PARK: BEHIND}}}),
    ("f.json", {"a": {"name": "Visit", "list": [FIRST]}, "b": {"name": "Cars", "list": [SECOND]}}),
    (
        "f.json",
        [
            {"title": "Visit", "items": [{"title": OPEN, "content": NINE}]},
            {"title": "Cars", "items": [{"title": PARK, "content": BEHIND}]},
        ],
    ),
    ("f.yml", f"Visit:\n- q: {OPEN}\n  a: |\n    {NINE}\nCars:\n- q: {PARK}\n  a: {BEHIND}\n"),
    (
        "f.md",
        f"# FAQ\nHello.\n## Visit\n### {OPEN}\n{NINE}\n## Cars\nOn cars.\n### {PARK}\n{BEHIND}",
    ),
    ("f.md", f"# Any questions?\n## Visit\n**{OPEN}**\n{NINE}\n## Cars\n**{PARK}**\n\n{BEHIND}"),
    (
        "f.md",
        f"# FAQ\n\n## Visit\n**Q: {OPEN}**\nA: {NINE}\n## Cars\n**Q:** {PARK}\n**A:** {BEHIND}",
    ),
    (
        "f.md",
        f"## Visit\n<details>\n<summary>{OPEN}</summary>\n\n{NINE}\n</details>\n\n"
        f"## Cars\n<details><summary><b>{PARK}</b></summary>\n{BEHIND}\n</details>\n",
    ),
    ("f.txt", f"Our FAQ\n\nVisit\n\nQ: {OPEN}\nA: {NINE}\n\nCars\n----\nQ: {PARK}\nA: {BEHIND}\n"),
]

PLAIN = [
    ("f.json", {"title": "Our FAQ", "questions": [FIRST, SECOND], "links": [{"title": "Home"}]}),
    ("f.json", {"hours": FIRST, "parking": SECOND}),
    ("f.json", {"questions": [OPEN, PARK], "answers": [NINE, BEHIND]}),
    ("f.md", f"##\xa0{OPEN}\n{NINE}\n##\u3000{PARK}\n{BEHIND}"),
    ("f.json", {OPEN: {"answer": NINE}, PARK: [BEHIND]}),
    ("f.json", [{OPEN: NINE}, {PARK: BEHIND}]),
    ("f.json", [FIRST | {"related": [SECOND]}, SECOND]),
    (
        "f.json",
        [
            {"instruction": OPEN, "input": "", "output": NINE},
            {"instruction": PARK, "output": BEHIND},
        ],
    ),
    ("f.json", [{"instruction": "Answer.", "input": q, "output": a} for q, _, a in PAIRS]),
    ("f.json", [{"input": q, "output": a} for q, _, a in PAIRS]),
    ("f.yaml", f"---\nquestion: {OPEN}\nanswer: {NINE}\n---\nquestion: {PARK}\nanswer: {BEHIND}\n"),
    ("f.yaml", f"{OPEN}: {NINE}\n{PARK}: {BEHIND}\n"),
    (
        "f.yml",
        f"categories:\n- shop\nconversations:\n- - {OPEN}\n  - {NINE}\n- - {PARK}\n  - {BEHIND}\n",
    ),
    (
        "f.md",
        f"---\ntitle: FAQ\n---\n## Contents\n- [Hours](#a)\n- [Cars](#b)\n\n"
        f"## 1. {OPEN} {{#a}}\n{NINE}\n\n[Back to top](#top)\n\n"
        f"## Q2: **{PARK}**\n**A:** {BEHIND}\n\n<!--\n## Hidden?\n-->\n",
    ),
    ("f.md", f"##{OPEN}\n{NINE}\n---\n##{PARK}\n{BEHIND}\n---\n"),
    (
        "f.md",
        f"# Shop\n## Install\n### Linux\nRun it.\n"
        f"## FAQ\n### {OPEN}\n{NINE}\n### {PARK}\n{BEHIND}\n## Licence\nMIT\n",
    ),
    ("f.txt", f"Q: {OPEN}\nA: {NINE}\nQ: {PARK}\nA: {BEHIND}\n"),
    ("f.txt", f"常见问题\n1、问：{OPEN}\n答：{NINE}\n\n2、问：{PARK}答：{BEHIND}\n"),
    ("f.txt", f"Question 1. {OPEN}\n\nAnswer 1.\n{NINE}\n-----\n【问】{PARK}\n【答】{BEHIND}"),
    ("f.txt", f"Q1: {OPEN}\n{NINE}\n\nQ2: {PARK}\n{BEHIND}\n"),
    ("f.xlsx", workbook(a=[[f"问：{OPEN}"], [f"答：{NINE}"], [f"问：{PARK}"], [f"答：{BEHIND}"]])),
    ("f.csv", f"{OPEN},{NINE}\n,{NINE}\n{PARK},{BEHIND}\n"),
]

WITH_WORDINGS = [
    (
        "f.json",
        {
            "intents": [
                {"tag": "hours", "patterns": [OPEN, HOURS, OPEN], "responses": [NINE, "Nine."]},
                {"tag": "noanswer", "patterns": [], "responses": ["Sorry?"]},
                {"tag": "cars", "patterns": [PARK], "responses": [BEHIND]},
            ]
        },
    ),
    (
        "f.json",
        [
            {"title": "Hours", "questions": [OPEN, HOURS], "answers": [{"text": NINE}]},
            {"questions": [PARK], "answers": [BEHIND]},
        ],
    ),
    ("f.txt", f"Q: {OPEN}\nQ: {HOURS}\nA: {NINE}\n\nQ: {PARK}\nA: {BEHIND}\n"),
    ("f.csv", f'question,answer\n"{OPEN}\n{HOURS}",{NINE}\n{PARK},{BEHIND}\n'),
    ("f.csv", f"question,answer\n{OPEN} | {HOURS},{NINE}\n{PARK},{BEHIND}\n"),
    ("f.csv", f'{",".join(MAXKB)}\nHours,{NINE},"{OPEN}\n{HOURS}"\n{PARK},{BEHIND},\n'),
    ("f.xlsx", workbook(a=[MAXKB, ["", NINE, f"{OPEN}\n{HOURS}"]], b=[MAXKB, ["", BEHIND, PARK]])),
    (
        "f.csv",
        f"Section title (optional), Section content (required，question answer), "
        f"Question (optional，one per line in the cell)\n"
        f'Hours,{NINE},"{OPEN}\n{HOURS}"\nCars,{BEHIND},{PARK}',
    ),
]


def names_for(name):
    """A pipe has no ending, so the content must show the shape."""
    return name, "63"


@pytest.mark.parametrize(("name", "content"), IN_CATEGORIES, ids=range(len(IN_CATEGORIES)))
def test_a_category_is_metadata_and_never_a_question(name, content):
    for own in names_for(name):
        assert read(own, content) == PAIRS
        metadata = [entry.metadata for entry in source(own, content).entries]
        assert metadata == [{"category": "Visit"}, {"category": "Cars"}]


@pytest.mark.parametrize(("name", "content"), PLAIN, ids=range(len(PLAIN)))
def test_each_shape_gives_the_questions_and_answers_that_a_person_sees(name, content):
    assert [read(own, content) for own in names_for(name)] == [PAIRS, PAIRS]


@pytest.mark.parametrize(("name", "content"), WITH_WORDINGS, ids=range(len(WITH_WORDINGS)))
def test_several_questions_are_one_entrys_wordings(name, content):
    assert [read(own, content) for own in names_for(name)] == [WORDED, WORDED]


def test_what_only_looks_like_several_questions_stays_one():
    texts = ["Can I pay later?\nIf so, how?", "My card broke.\nWhat now?", "Is a|b valid?"]
    content = "question,answer\n" + "".join(f'"{text}",Yes\n' for text in texts)
    assert read("f.csv", content) == [(text, [], "Yes") for text in texts]
    content = f'question,answer\n"{OPEN}\n{HOURS}",Yes'
    assert read("f.csv", content, column=["variants="]) == [(f"{OPEN}\n{HOURS}", [], "Yes")]
    assert read("f.json", [{"category": "Visit", "questions": [OPEN, PARK]}]) == [
        (OPEN, [], ""),
        (PARK, [], ""),
    ]
    assert [text for text, *_ in read("f.txt", "Q: One?\nQ: Two?\n")] == ["Q: One?", "Q: Two?"]


def test_of_several_responses_the_first_is_the_answer_and_the_lines_of_an_answer_are_joined():
    intents = [{"tag": "hours", "patterns": [OPEN], "responses": [NINE, "Nine."]}]
    assert source("f.json", intents).entries == [
        Entry("hours", OPEN, [], NINE, {"other_answers": ["Nine."]})
    ]
    assert (
        read("f.json", [{"q": PARK, "answer": ["Turn left.", "Stop."]}])[0][2]
        == "Turn left.\nStop."
    )


def test_a_tag_or_an_output_beside_usual_columns_is_still_metadata():
    [entry] = source("f.json", [FIRST | {"tag": "a", "output": "b", "examples": ["c"]}]).entries
    assert entry.metadata == {"tag": "a", "output": "b", "examples": ["c"]}


def test_an_instruction_keeps_its_input_and_a_reply_to_a_history_is_left_out():
    rows = [
        {"instruction": "Translate:", "input": "cat", "output": "猫", "history": []},
        {"instruction": "And dog?", "input": "", "output": "狗", "history": [["cat", "猫"]]},
    ]
    assert read("f.json", rows) == [("Translate:\ncat", [], "猫")]
    assert "history skipped (item 2)" in notes("f.json", rows)


def test_yaml_keeps_texts_as_they_are_written():
    words = ["no", "Yes", "on", "true", "007", "1.10", "1e3", "0x1F", "9:30", "2026-03-01", "42"]
    content = "".join(f"- id: {word}\n  q: {word}\n  a: {word}\n" for word in words)
    assert source("f.yml", content).entries == [Entry(word, word, [], word) for word in words]
    content = "- &a {q: One?, a: Yes, tier: 2, zip: 02134}\n- {q: Two?, <<: *a, tier: 3}\n"
    assert [(e.text, e.answer, e.metadata) for e in source("f.yml", content).entries] == [
        ("One?", "Yes", {"tier": 2, "zip": "02134"}),
        ("Two?", "Yes", {"tier": 3, "zip": "02134"}),
    ]


RASA = """\
version: "3.1"
nlu:
- intent: faq/hours
  examples: |
    - When do [you](shop) open?
    - What are [your]{"entity": "shop"} [hours][{"entity": "a"}, {"entity": "b"}]?
- synonym: shop
  examples: |
    - store
- intent: cars
  examples:
  - text: |
      Where can I park?
    metadata: {sentiment: neutral}
rules:
- rule: Parking
  steps:
  - intent: cars
  - action: utter_parking
responses:
  utter_faq/hours:
  - text: Never.
    condition: [{type: slot, name: closed, value: true}]
  - text: At nine.
  utter_parking:
  - text: Behind the shop.
"""


def test_rasa_gives_plain_examples_with_their_responses(tmp_path):
    assert source("nlu.yml", RASA).entries == [
        Entry("faq/hours", OPEN, [HOURS], NINE),
        Entry("cars", PARK, [], BEHIND),
    ]
    assert "skipped (synonym shop)" in notes("stdin", RASA)
    (tmp_path / "nlu.yml").write_text(RASA)
    labels = [(own.text, *own.relevant) for own in read_queries(tmp_path / "nlu.yml")]
    assert labels == [(OPEN, "faq/hours"), (HOURS, "faq/hours"), (PARK, "cars")]


def test_a_conversation_gives_only_its_first_exchange():
    content = f"conversations:\n- [{OPEN!r}, {NINE}, 'And Sunday?', No]\n- [{OPEN!r}, Nine.]\n"
    [entry] = source("f.yml", content).entries
    assert (entry.text, entry.answer, entry.metadata) == (OPEN, NINE, {"other_answers": ["Nine."]})
    assert "after the first reply skipped (conversation 1)" in notes("f.yml", content)


def test_a_chat_gives_only_its_first_exchange():
    turns = zip(["system", "user", "assistant", "user"], ["Help.", OPEN, NINE, "Why?"], strict=True)
    chat = {"messages": [{"role": role, "content": text} for role, text in turns]}
    assert read("f.jsonl", chat) == PAIRS[:1]
    assert "after the first reply skipped (line 1)" in notes("f.jsonl", chat)


def test_qna_makers_exports_keep_ids_and_metadata_and_leave_out_follow_ups():
    table = (
        "Question\tAnswer\tSource\tMetadata\tSuggestedQuestions\tIsContextOnly\tPrompts\tQnaId\n"
        f"{OPEN}\tAt nine.\\nDaily.\tkb\ttopic:visit|at:9:00\t[]\tFalse\t[]\t7\n"
        f"{HOURS}\tAt nine.\\nDaily.\tkb\ttopic:visit|at:9:00\t[]\tFalse\t[]\t7\n"
        "Yes\tThen come at ten.\tkb\t\t[]\tTrue\t[]\t8\n"
    )
    metadata = [{"name": "topic", "value": "visit"}, {"name": "at", "value": "9:00"}]
    first = {"id": 7, "answer": "At nine.\nDaily.", "Source": "kb", "questions": [OPEN, HOURS]}
    second = {"id": 8, "answer": "Ten.", "questions": ["Yes"], "context": {"isContextOnly": True}}
    expected = Entry(
        "7", OPEN, [HOURS], first["answer"], {"Source": "kb", "topic": "visit", "at": "9:00"}
    )
    assert source("f.tsv", table).entries == [expected]
    documents = {"qnaDocuments": [first | {"metadata": metadata}, second]}
    assert source("f.json", documents).entries == [expected]


def test_an_answer_keeps_its_lines_code_and_subheadings():
    answer = "Two steps:\n\n- one\n- two\n\n### On Linux\n\n```sh\n## Why?\nQ: no\n\nA: no\n```"
    expected = [("How do I use x?", [], answer), ("I lost my key", [], answer)]
    assert (
        read("f.md", f"## How do I use `x`?\n\n{answer}\n\n## I lost my key\n{answer}\n")
        == expected
    )
    answer = "Pick one:\nA. red\nB. blue\n\nThen run:\n```\nQ: no\n```"
    assert read("f.txt", f"Q: Which\ncolour?\nA: {answer}\n") == [("Which\ncolour?", [], answer)]


def test_a_question_keeps_other_objects_as_metadata():
    links = [{"label": "Need help?"}, SECOND]
    [entry] = source("f.json", [{"text": OPEN, "links": links}]).entries
    assert (entry.text, entry.metadata) == (OPEN, {"links": links})


def test_terminal_codes_do_not_change_how_a_file_is_decoded():
    answer = "\x1b[32mAt nine.\x1b[0m"
    assert read("f.txt", f"Q: {OPEN}\nA: {answer}\n\nQ: {PARK}\nA: {BEHIND}")[0] == (
        OPEN,
        [],
        answer,
    )


def test_headings_need_no_question_mark():
    assert read("f.md", "# 帮助\n## 如何退款\n联系客服。\n## 发票抬头\n可以修改。") == [
        ("如何退款", [], "联系客服。"),
        ("发票抬头", [], "可以修改。"),
    ]
    assert read("faq.md", f"## Hours\n{NINE}\n## Parking\n{BEHIND}")[1] == ("Parking", [], BEHIND)


def test_stray_quotes_among_full_rows_of_questions_are_text():
    content = 'q\ta\nSign?\t"Shut\nPark?\tHere\nSize?\t27"\n'
    assert [answer for *_, answer in read("f.tsv", content)] == ['"Shut', "Here", '27"']


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f.yml", "name: shop\nport: '80'\n", "no questions in a known shape"),
        ("f.yml", "version: 1\nintents:\n- greet\n- bye\n", "no questions in a known shape"),
        ("f.yml", "services:\n  web:\n    image: x\n", "no column for text"),
        ("f.yml", "responses:\n  utter_hi:\n  - text: Need help?\n", "but no examples"),
        ("f.yml", "nlu:\n- intent: a\n  examples: |\n    - b\n    c\n", "'c' must start with"),
        ("f.yml", "conversations:\n- - Why?\n  - Note: because\n", "conversation 1 must be"),
        ("f.yml", "- q: Why?\n  a: So\n  q: Who?\n", "line 3: the key 'q' comes twice"),
        ("f.yml", "- q: Why?\n  a: See: this\n", "line 2: not YAML"),
        ("f.yml", "- q: Why?\n  a: !include a.txt\n", "line 2: the tag"),
        ("f.json", {"questions": [OPEN, HOURS, PARK], "answers": [NINE, BEHIND]}, "several lists"),
        (
            "f.json",
            [{"topic": "a", "questions": [OPEN, PARK], "answers": [NINE, BEHIND]}],
            "may pair",
        ),
        ("f.json", {"input": "", "output": NINE}, "is blank"),
        ("f.tsv", '"q"\t"a"\n"Sign?"\t"Shut\nPark?\tHere"\n', "--quoting"),
        ("f.md", "# Tool\n## Use\nRun.\n### When it stops\nWait.\n## Help\nAsk.", "don't seem"),
        ("f.json", {"hours": [OPEN, HOURS], "cars": [PARK]}, "several lists"),
        ("f.json", [{"title": "Visit", "items": [FIRST]}, {"title": "Cars"}], "item 2 is among"),
        ("f.json", [{"title": "Visit", "items": [FIRST, {"answer": "a"}]}], "item 2 of 'Visit'"),
        ("f.json", [{"title": "Visit", "items": [{"frage": OPEN, "antwort": NINE}]}], "--column"),
        ("f.json", [{"title": "Visit", "items": [{"title": "Hours", "html": NINE}]}], "--column"),
        ("f.json", [{"role": "user", "text": OPEN}, {"role": "bot", "text": NINE}], "conversation"),
        ("f.json", [{"messages": [{"role": "user", "content": OPEN}]}], "then an assistant"),
        ("f.md", "# Tool\n## Why?\nFast.\n## Install\nRun.\n## Licence\nMIT", "don't seem to be"),
        ("f.md", f"# FAQ\n## Visit\n- {OPEN}\n  {NINE}\n", "line 2: there seem to be questions"),
        ("f.md", "## Why?\n```\nx\n## Who?\nUs\n", "line 2: this code fence is never closed"),
        ("f.md", "## intent:greet\n- hi\n", "a chatbot's notation"),
        ("f.txt", "Q: One?\nA: 1\nTwo?\nA: 2\n", "line 4: this answer has no question"),
        ("f.txt", "Q: One?\nA: 1\nQ: Two?\nQ: Three?\nA: 3\n", "line 3: this question has no"),
        ("f.txt", "Q1: One?\nQ2: Two?\nA1: 1\nA2: 2\n", "line 3: this answer's number"),
        ("f.txt", f"{OPEN}\n{NINE}\n\n{PARK}\n{BEHIND}\n", "an answer under each question"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_unknown_shape_gets_a_message(name, content, cause):
    with pytest.raises(InvalidArgumentError) as failure:
        read(name, content)
    assert cause in str(failure.value)


def test_a_changed_file_is_read_or_refused_and_nothing_else():
    chance, outcomes = random.Random(0), set()
    for name, content in [*IN_CATEGORIES, *PLAIN, *WITH_WORDINGS, ("f.yml", RASA)] * 10:
        if isinstance(content, bytes):
            place = chance.randrange(len(content))
            changed = content[:place] + chance.randbytes(2) + content[place + 2 :]
        else:
            text = content if isinstance(content, str) else json.dumps(content)
            start, other = (chance.randrange(len(text)) for _ in range(2))
            piece = text[other : other + chance.randrange(9)]
            changed = text[:start] + piece + text[start + chance.randrange(9) :]
        try:
            outcomes.add(bool(read(name, changed)))
        except InvalidArgumentError as error:
            outcomes.add(str(error).startswith(name) and "refused")
    assert outcomes == {True, "refused"}


def test_the_examples_in_the_docs_are_read_with_no_file_name():
    page = (Path(__file__).parents[2] / "docs/files.md").read_text()
    examples = [own for kind, own in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page) if kind]
    firsts = [source("stdin", example).entries[0] for example in examples]
    assert [(own.text[:16], own.answer) for own in firsts] == [
        (OPEN[:16], "From nine to five.")
    ] * 5


def test_import_reads_a_pipe(server, client, name):
    content = f"Q: {OPEN}\nA: {NINE}\n"
    command = [*COMMAND, "import", "-", "--collection", name, "--server", server.address]
    subprocess.run(command, input=content.encode(), check=True, capture_output=True)
    assert client.collection(name).entries() == source("f.txt", content).entries
