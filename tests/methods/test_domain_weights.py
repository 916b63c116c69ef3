import math

import numpy as np
import pytest
from scipy.stats import chi2_contingency, mannwhitneyu, spearmanr

from samesay_methods.domain_weights import Texts, association, chi_square, fit_tables, tf_idf
from samesay_methods.metrics import pair_figures

INSIDE, SIZES = np.array([[30.0, 2], [5, 20], [10, 15]]), np.array([40.0, 60])


def test_chi_square_agrees_with_scipy():
    for word, counts in enumerate(INSIDE):
        expected = chi2_contingency([counts, SIZES - counts], correction=False).statistic
        assert chi_square(INSIDE, SIZES)[word] == pytest.approx([expected] * 2)


def test_a_word_is_raised_only_in_the_domain_where_it_is_commoner():
    shares = chi_square(INSIDE, SIZES)[:, 0] / chi_square(INSIDE, SIZES)[:, 0].sum()
    assert association(INSIDE, SIZES)[0] == pytest.approx([shares[0] * (1 + 30 / 32), shares[0]])


def test_tf_idf_counts_repeats_and_has_unit_length():
    weights = tf_idf(Texts.of([[0, 1, 0], [1]]), np.array([1.0, 3.0]))
    assert weights == pytest.approx([2 / math.sqrt(13), 3 / math.sqrt(13), 2 / math.sqrt(13), 1])


def test_a_word_weighs_more_in_a_text_of_its_own_domain():
    vectors = np.eye(4, dtype=np.float32).repeat(3, axis=0)  # four topics of three words
    texts = [[3 * topic + n, 3 * topic + (n + 1) % 3] for topic in range(4) for n in range(3)] * 20
    tables = fit_tables(Texts.of(texts), np.ones(12, np.int64), vectors, seed=0)
    plain, whole = tables.weights(Texts.of([[0, 1, 2], [0, 4, 5]]))
    assert plain[0] == pytest.approx(plain[3])
    assert whole[0] > 2 * whole[3]


def test_pair_figures_agree_with_their_definitions():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=400) * random.integers(2, size=400)
    scores = (labels + random.normal(size=400)).round(1)
    figures, said = pair_figures(scores, labels, 0.5), scores >= 0.5
    wins = mannwhitneyu(scores[labels == 1], scores[labels == 0]).statistic
    precision, recall = labels[said].mean(), said[labels == 1].mean()
    assert figures == pytest.approx(
        {
            "accuracy": (said == labels).mean(),
            "majority": 1 - labels.mean(),
            "f1": 2 * precision * recall / (precision + recall),
            "auc": wins / labels.sum() / (1 - labels).sum(),
        }
    )
    graded = random.integers(6, size=400)
    assert pair_figures(scores, graded, None) == {
        "spearman": pytest.approx(spearmanr(scores, graded).statistic)
    }


def test_a_threshold_is_never_fitted_on_the_pairs_that_it_judges():
    # Each half is separable, but by a threshold that is wrong for half of the other.
    assert pair_figures([1, 5, 2, 6], [0, 0, 1, 1], None)["accuracy"] == 0.5
