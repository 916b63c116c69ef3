import numpy as np
import pytest

from samesay_training.skip_gram import Corpus, huffman_paths, train_skip_gram


def test_a_corpus_numbers_its_words_by_frequency_and_drops_rare_ones():
    corpus = Corpus.of([["b", "a", "rare"], [], ["a", "b", "a"]], min_count=2)
    assert corpus.words == ["a", "b"]
    assert corpus.tokens.tolist() == [1, 0, 0, 1, 0]
    assert corpus.texts.tolist() == [0, 0, 2, 2, 2]


def test_the_tree_is_huffmans_and_gives_a_distribution_over_words():
    paths, branches = huffman_paths([45, 16, 13, 12, 9, 5])
    assert np.count_nonzero(branches, axis=1).tolist() == [1, 3, 3, 3, 4, 4]
    logits = np.random.default_rng(0).normal(size=5)[paths]
    chances = np.where(branches, 1 / (1 + np.exp(-branches * logits)), 1)
    assert chances.prod(axis=1).sum() == pytest.approx(1)


def test_a_window_stays_inside_its_text():
    alone = Corpus.of([[f"w{number}"] for number in range(500)] * 4)
    assert np.array_equal(*(train_skip_gram(alone, 8, epochs, 0, 1) for epochs in (1, 3)))
