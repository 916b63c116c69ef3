import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesay_methods.glossary import Glossary
from samesay_methods.verifying.alignment import Alignment, text_of
from samesay_methods.verifying.conflicts import Conflict, find_conflict

GLOSSARY = Glossary()


def aligned(query, closest, variants=()):
    query, closest, *variants = (
        text_of(text, GLOSSARY.read(text), GLOSSARY) for text in (query, closest, *variants)
    )
    return Alignment(query, closest, variants)


@pytest.mark.parametrize(
    ("a", "b", "kind"),
    [
        ("Is flight 212 delayed?", "Is flight 221 delayed?", "number"),
        ("Is there a plan for three users?", "Is there a plan for 5 users?", "number"),
        ("二级建造师怎么报名", "一级建造师怎么报名", "number"),
        ("Can I park here on Sunday?", "Can I park here on Monday?", "opposite"),
        ("How do I unlock my door?", "How do I lock my door?", "opposite"),
        ("how to disable dark mode", "how do I turn on dark mode", "opposite"),
        ("How do I log out?", "How do I log in?", "opposite"),
        ("怎么关闭自动续费", "如何开通自动续费", "opposite"),
        ("余额转出要多久", "余额转入要多久", "opposite"),
        ("Which items can't be returned?", "Which items can be returned?", "negation"),
        ("Can I travel without a visa?", "Can I travel with a visa?", "negation"),
        ("孕妇不能吃的水果", "孕妇能吃的水果", "negation"),
        ("哪些城市不支持配送", "哪些城市支持配送", "negation"),
        ("How do I convert Word to PDF?", "How do I convert PDF to Word?", "direction"),
        ("上海到南京的车票", "南京到上海的车票", "direction"),
        ("Will it work at -5 degrees?", "Will it work at 5 degrees?", "number"),
        ("Is a 8 GB card enough?", "Is a 8 MB card enough?", "number"),
        ("Is a 20 Mb line enough?", "Is a 20 MB line enough?", "number"),
        ("Can I pay $40 in cash?", "Can I pay €40 in cash?", "number"),
        ("买5斤有优惠吗", "买5公斤有优惠吗", "number"),
        ("Is Ruby 2.10 supported?", "Is Ruby 2.1 supported?", "number"),
        ("A table for 4 adults and 2 kids", "A table for 2 adults and 4 kids", "number"),
        ("What is 9 divided by 3?", "What is 3 divided by 9?", "number"),
        (f"Where is parcel {10**30}?", f"Where is parcel {10**30 + 1}?", "number"),
        ("Are you open at 7 am?", "Are you open at 7 pm?", "time"),
        ("Are you open on 2027-03-04?", "Are you open on 2027-04-03?", "date"),
        ("What is 8 + 2?", "What is 8 * 2?", "symbol"),
        ("What does ls -l show?", "What does ls -L show?", "symbol"),
        ("How do I learn F#?", "How do I learn F?", "symbol"),
        ("Can I bring a 🐕 on board?", "Can I bring a 🐈 on board?", "emoji"),
        ("Can a teacher report a parent?", "Can a parent report a teacher?", "order"),
        (
            "Can my brother collect a parcel that was sent to my wife?",
            "Can my wife collect a parcel that was sent to my brother?",
            "order",
        ),
        ("Where does the tour begin?", "When does the tour begin?", "question"),
        ("How deep is the pool?", "How long is the pool?", "question"),
        ("What is my address?", "What is your address?", "person"),
    ],
)
def test_a_near_twin_conflicts_in_both_directions(a, b, kind):
    assert find_conflict(aligned(a, b)).kind == kind
    assert find_conflict(aligned(b, a)).kind == kind


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("How do I delete my old account?", "How can I delete my account?"),
        ("I can't remember my password", "I forgot my password"),
        ("Is 10k enough?", "Is 10,000 enough?"),
        ("What does error 7 mean?", "What does this error mean?"),
        ("Where is the app?", "Where is the application?"),
        ("from Oslo to Rome by train", "to Rome from Oslo by train"),
        ("能不能开发票", "可以开发票吗"),
        ("支持不支持退货", "支持退货吗"),
        ("无线网怎么连接", "怎么连接无线网"),
        ("社保怎么查询", "社会保险如何查询"),
        ("五万元能贷吗", "5万能贷吗"),
    ],
)
def test_a_paraphrase_does_not_conflict(a, b):
    assert find_conflict(aligned(a, b)) is None
    assert find_conflict(aligned(b, a)) is None


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Can I arrive at 9 pm?", "Can I arrive at 21:00?"),
        ("晚上8点半还营业吗", "20:30还营业吗"),
        ("Is 0.25 enough?", "Is 0.250 enough?"),
        ("注册资本两亿三千万够吗", "注册资本2.3亿够吗"),
        ("Can I send 2.5 million?", "Can I send 2,500,000?"),
        ("Is my third visit free?", "Is my 3rd visit free?"),
        ("Can I post 2 kg?", "Can I post 2000 grams?"),
        ("Are you open on 4 March?", "Are you open on March 4th?"),
        ("Can I pay $40?", "Can I pay 40 dollars?"),
        ("Do you sell crème brûlée?", "Do you sell creme brulee?"),
        ("How do I set up the app?", "How do I setup the app?"),
        ("軟體怎麼更新", "软件怎么更新"),
        ("Is tea or coffee included?", "Is coffee or tea included?"),
    ],
)
def test_one_thing_in_two_forms_leaves_no_difference(a, b):
    for pair in (aligned(a, b), aligned(b, a)):
        assert (find_conflict(pair), pair.spans) == (None, ([], []))


@pytest.mark.parametrize(
    ("a", "b", "spans"),
    [
        ("Can I fly while pregnant?", "Can I fly?", [["while pregnant"], []]),
        ("Do you ship to Dominica?", "Do you ship to Dominican?", [["dominica"], ["dominican"]]),
        ("副校长在哪里", "校长在哪里", [["副"], []]),
        ("What does error 7 mean?", "What does this error mean?", [["7"], []]),
    ],
)
def test_the_words_that_differ_are_found(a, b, spans):
    assert [[span.written for span in side] for side in aligned(a, b).spans] == spans


PIECES = "1 2.50 007 - $ ° k pm : mdegC dB kg 斤 亿 点 三 二十 may second one ^ 😀 to how e9 ² ."


@given(
    *[st.lists(st.sampled_from([*PIECES.split(), " ", " "]), min_size=1, max_size=12).map("".join)]
    * 2
)
def test_any_two_texts_can_be_compared_and_a_text_agrees_with_itself(a, b):
    assert isinstance(find_conflict(aligned(a, b)), Conflict | None)
    assert (find_conflict(aligned(a, a)), aligned(a, a).spans) == (None, ([], []))


def test_a_detail_that_variants_vary_is_no_conflict():
    variants = [f"send {amount} dollars to savings" for amount in (5, 20, 300)]
    query = "send 70 dollars to savings"
    assert find_conflict(aligned(query, variants[0])).reason == "another number: 70, not 5"
    assert find_conflict(aligned(query, variants[0], variants)) is None
