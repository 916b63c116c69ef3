import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesay_methods import metrics
from samesay_methods.normalise import normalise
from samesay_methods.segment import grams, words


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("  HOW  long\tis it ? ", "how long is it?"),
        ("Ｗｉｎ１０？", "win10?"),
        ("怎麼申請電子發票", "怎么申请电子发票"),
        ("re\u200bfund\ufeff", "refund"),
        ("电子 发票\u3000在 app 里吗", "电子发票在app里吗"),
        ("don’t", "don't"),
    ],
)
def test_ways_of_typing_a_text_become_one(typed, clean):
    assert normalise(typed) == clean


def test_words_keep_names_with_symbols_and_drop_punctuation():
    assert words('sdk: "c++" or c# (3.5)? a+b') == ("sdk", "c++", "or", "c#", "3.5", "a", "b")


def test_words_are_stemmed_or_segmented():
    assert words("refunds怎么申请") == ("refund", "怎么", "申请")


def test_grams_are_short_for_han_and_three_letters_for_latin():
    assert grams("故乡 pin") == ["故", "乡", "故乡", " pi", "pin", "in "]


@given(st.text())
def test_any_text_gives_words_without_spaces(text):
    assert all(word and " " not in word for word in words(normalise(text)))


def test_ranking_metrics():
    ranks = [metrics.first_right(found, {"x"}) for found in (["x"], ["a", "b", "x"], ["a"], [])]
    assert ranks == [1, 3, None, None]
    assert metrics.precision_at(1, ranks) == 0.25
    assert metrics.precision_at(3, ranks) == 0.5
    assert metrics.mean_reciprocal_rank(ranks) == pytest.approx(1 / 3)
