import pytest

from support.servers import run_command

OTHERS = "When do you open?", "怎么申请发票？"


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("How do I clean my oven?", "How do I clean my fridge?"),
        ("Do you ship to Canada?", "Do you ship to Mexico?"),
        ("How do I pause my order?", "How do I track my order?"),
        ("社保卡怎么激活", "社保卡怎么挂失"),
        ("护照丢了怎么补办", "身份证丢了如何补办"),
        ("Is sodium nitrate safe?", "Is sodium nitrite safe?"),
        ("Is ethanol flammable?", "Is methanol flammable?"),
        ("Can I take ibuprofen?", "Can I take ibuprofen while pregnant?"),
        ("What does vitamin A do?", "What does vitamin D do?"),
        ("Write a poem about cats", "Write a poem about dogs"),
        ("Can I cancel a transfer that I have sent?", "Can I cancel a card that I have ordered?"),
    ],
)
def test_a_near_twin_is_no_match_in_either_direction(make_collection, stored, asked):
    for entry, query in ((stored, asked), (asked, stored)):
        assert make_collection(entry, *OTHERS).match(query).decision != "match"


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("How do I log in?", "How do I sign in?"),
        ("How do I fix my bicycle?", "How can I repair my bicycle?"),
        ("怎么修改密码？", "如何更改密码"),
        ("Can I check out at 1 pm?", "Can I check out at 13:00?"),
    ],
)
def test_a_harmless_difference_is_a_match(make_collection, stored, asked):
    assert make_collection(stored, *OTHERS).match(asked).decision == "match"


def test_variants_do_not_excuse_a_name_that_none_of_them_has(faq):
    assert faq.match("Can I add my card to Apple Pay?").decision != "match"


def test_a_held_back_hit_says_what_differs_and_a_synonym_settles_it(make_collection):
    collection = make_collection("How do I export a report to Excel?", *OTHERS)
    asked = "How do I export a report to Numbers?"
    result = collection.match(asked)
    assert (result.decision, result.hits[0].reasons) == (
        "unsure",
        ['another word: "numbers", not "excel"'],
    )
    collection.update(synonyms=[["excel", "numbers"]])
    assert collection.match(asked).decision == "match"


@pytest.mark.parametrize("repeats", [1, 30], ids=["read by the model", "past its length"])
def test_a_long_shared_preamble_hides_no_difference(make_collection, method, repeats):
    preamble = repeats * (
        "You answer for a bicycle shop in a small town, and you keep each reply short, "
        "friendly and free of any promise about prices or dates. "
    )
    collection = make_collection(f"{preamble}Describe our repair service.", *OTHERS)
    assert collection.match(f"{preamble}Write a limerick.", method=method).decision != "match"


def test_the_entry_in_the_case_that_was_typed_comes_first(make_collection):
    texts = ["What does rm -r do?", "What does rm -R do?"]
    collection = make_collection(*({"id": t, "text": t, "answer": t} for t in texts))
    for text in texts:
        for query in (text, f"So {text}"):
            result = collection.match(query)
            assert (result.decision, result.hits[0].id) == ("match", text)


def test_one_question_with_two_answers_is_reported_and_unsure(server, name, tmp_path):
    rows = "id,text,answer,shop", "a,When do you open?,At 8.,x", "b,when do you open,At 9.,y"
    (file := tmp_path / "faq.csv").write_text("\n".join(rows))
    done = run_command("import", file, "--collection", name, "--server", server.address)
    assert "different answers: 1." in done.stderr and "a, b" in done.stderr
    collection = server.client.collection(name)
    for query in ("When do you open?", "So when do you open?"):
        result = collection.match(query)
        assert result.decision == "unsure"
        assert "has the same question, and another answer" in result.hits[0].reasons[0]
        assert collection.match(query, where={"shop": "y"}).decision == "match"


def test_duplicates_are_verified_too(make_collection):
    twins = "Is ethanol flammable?", "Is methanol flammable?", "生活成本高吗", "生活费用高吗"
    assert [group.ids for group in make_collection(*twins).duplicates()] == [["2", "3"]]
