import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesay_methods import ssf
from samesay_methods.sentences import sentence_spans
from samesay_methods.word_weights import frequency_bag, general_idf

BAGS = st.dictionaries(st.sampled_from("abcdefgh"), st.floats(0.1, 10), max_size=6)


def test_the_score_is_the_papers_cosine():
    a, b = {"car": 2, "red": 1, "sale": 1}, {"auto": 5, "red": 3, "cheap": 2}
    score, pairs = ssf.ssf(a, b, {"auto": [(int(0.8 * ssf.ONE), "car")]})
    x, y = np.array([2, 1, 1, 0]), np.array([0.8 * 2, 1, 0, 2])
    assert score == pytest.approx(x @ y / np.linalg.norm(x) / np.linalg.norm(y))
    assert pairs == [("red", "red", 1), ("car", "auto", 0.8)]


def test_words_match_one_to_one_with_the_best_pair_first():
    high, low = int(0.9 * ssf.ONE), int(0.6 * ssf.ONE)
    links = {"x": [(low, "a"), (high, "b")], "y": [(low, "b"), (low, "a")], "c": [(high, "a")]}
    _, pairs = ssf.ssf(dict.fromkeys("abc", 1), dict.fromkeys("xyc", 1), links)
    assert [pair[:2] for pair in pairs] == [("c", "c"), ("b", "x"), ("a", "y")]


@given(BAGS, BAGS)
def test_a_score_is_from_zero_to_one_and_one_for_a_text_with_itself(a, b):
    assert 0 <= ssf.ssf(a, b, {})[0] <= 1
    assert (ssf.ssf(a, b, {})[0] == 0) == a.keys().isdisjoint(b)
    assert ssf.ssf(a, a, {})[0] == pytest.approx(1 if a else 0)


def test_dot_products_on_the_grid_are_exact_in_single_precision():
    vectors = ssf.on_grid(np.random.default_rng(0).normal(size=(300, 384)) + 3)
    exact = vectors.astype(np.int64) @ vectors.astype(np.int64).T
    assert np.array_equal(vectors @ vectors.T, exact)


def test_weights_leave_out_stop_words_and_favour_rare_words():
    assert frequency_bag(["the", "cat", "的", "cat"]) == {"cat": 2}
    assert 0 < general_idf("time") < general_idf("otter") < general_idf("zxqv") < math.inf
    assert general_idf("时间") < general_idf("水獭")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $3.50 in the U.S. today.", 'She said "Stop. Now!"', "Then 😀 left?"],
        ["他说：“今天下雨。不出门了。”", "增长3.5%,效果好.", "真的吗？", "好！"],
        ["A headline\r\n", "A line that is\nwrapped by hand.\n\n", "the end"],
        [f"Sentence number {number} is here." for number in range(500)],
    ],
)
def test_sentences_are_spans_of_the_document(sentences):
    document = "  " + " ".join(sentences) + "\n***\n"
    found = [document[start:end] for start, end in sentence_spans(document)]
    assert found == [sentence.strip() for sentence in sentences]


@given(st.text(alphabet='aB1 .。!"”\n\r好', max_size=60))
def test_no_letter_is_lost_or_given_twice(document):
    kept = "".join(document[start:end] for start, end in sentence_spans(document))
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, document))
