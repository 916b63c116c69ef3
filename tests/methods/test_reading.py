import pytest

from samesay_methods.clauses import question_in
from samesay_methods.glossary import Glossary, clean
from samesay_methods.repair import repaired, repairs_of
from samesay_search.index.lexicon import AllowedWords
from support.views import view_of_texts

PLAIN = Glossary()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("十二月三十一号", "12月31号"),
        ("两千五百元和两千五元", "2500元和2500元"),
        ("一百零五天", "105天"),
        ("二〇二四年第一季度周三", "2024年第1季度周3"),
        ("三万块", "30000块"),
        ("twenty-five dollars or two hundred and ten", "25 dollars or 210"),
        ("send 1,200,000 now", "send 1200000 now"),
    ],
)
def test_numbers_are_written_in_digits(typed, expected):
    assert clean(typed) == expected


@pytest.mark.parametrize(
    "text",
    ["三星手机十分好用", "等一天,三四天也行", "万一丢了", "a new one", "often 1,2,3", "tennis"],
)
def test_what_only_looks_like_a_number_is_left(text):
    assert clean(text) == text


def test_a_term_is_one_word_whatever_it_holds():
    glossary = Glossary(terms=["Apple Pay", "花呗", ".NET", "pay"])
    assert glossary.read("APPLE  PAY和花呗 on .net").words == (
        "apple pay",
        "和",
        "花呗",
        "on",
        ".net",
    )
    assert glossary.read("pineapple payments").words == PLAIN.read("pineapple payments").words


def test_synonyms_become_the_first_of_their_group_and_groups_join():
    glossary = Glossary(
        ["土豆网"], [["马铃薯", "土豆"], ["洋芋", "土豆"], ["2fa", "two step check"]]
    )
    assert glossary.read("洋芋和土豆网的土豆").text == "马铃薯和土豆网的马铃薯"
    assert glossary.read("Two step check?") == glossary.read("2FA?")


def test_stop_words_go_but_a_negation_never_does():
    assert Glossary(stop_words=["Acme", "not"]).read("acme does not work").words == (
        "doe",
        "not",
        "work",
    )


@pytest.fixture(scope="module")
def mend():
    entries = [
        "How do I renew my passport?",
        "Flights to Ireland",
        "怎么注销银行卡",
        "山西的天气预报",
        "辣椒炭疽病",
    ]
    view = view_of_texts(entries)

    def mend(text):
        query = PLAIN.read(text)
        repairs = repairs_of(query, AllowedWords(view, view.live))
        return repaired(query.text, repairs)

    return mend


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rennew my pasport", "renew my passport"),
        ("fligths", "flights"),
        ("怎么注消银行卡", "怎么注销银行卡"),
        ("辣椒碳疽病", "辣椒炭疽病"),
        ("zenme zhuxiao yinhangka", "怎么注销银行卡"),
        ("ru he zhu xiao yin hang ka?", "如何注销银行卡?"),
        ("注销yinhangka", "注销银行卡"),
    ],
)
def test_slips_are_read_as_the_collections_words(mend, typed, meant):
    assert mend(typed) == meant


@pytest.mark.parametrize(
    "text", ["flights to iceland", "陕西的天气预报", "he can change a pin", "zxqv"]
)
def test_a_real_word_is_never_turned_into_its_neighbour(mend, text):
    assert mend(text) == text


@pytest.mark.parametrize(
    ("story", "question"),
    [
        (
            "we moved in may. the boxes are open. how do i forward mail? thanks!",
            "how do i forward mail?",
        ),
        ("去年装的宽带,一直很好,今天路由器亮红灯,怎么办?", "今天路由器亮红灯, 怎么办?"),
        ("i paid 1,5 or 2.5 euros", "i paid 1,5 or 2.5 euros"),
    ],
)
def test_the_question_is_found_in_a_story(story, question):
    assert question_in(story) == question
