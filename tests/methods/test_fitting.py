import numpy as np
import pytest

from samesay_methods import metrics
from samesay_methods.calibration import Decisions, fit_threshold
from samesay_methods.cosine_scale import STANDARD
from samesay_methods.fusion import unit
from samesay_methods.logistic import fit_logistic, fit_softmax, sigmoid
from samesay_methods.vector_signals import VECTOR_SIGNALS, vector_signals
from samesay_methods.whitening import fit_whitening


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_logistic_fit_finds_the_true_weights(random):
    features = random.normal(size=(20_000, 2))
    labels = random.random(20_000) < sigmoid(features @ [2, -1])
    weights = fit_logistic(features, labels, np.full(20_000, 1 / 20_000), np.zeros(2), 0)
    assert weights == pytest.approx([2, -1], abs=0.1)


def test_a_softmax_fit_finds_the_true_weights_and_none_is_negative(random):
    features = random.normal(size=(5_000, 4, 2))
    chosen = (features @ [1.5, -0.1] + random.gumbel(size=(5_000, 4))).argmax(axis=1)
    labels = (np.arange(4) == chosen[:, None]).ravel()
    importance = np.full(5_000, 1 / 5_000)
    weights = fit_softmax(
        features.reshape(-1, 2), labels, np.full(5_000, 4), importance, np.zeros(2), 0
    )
    assert weights == pytest.approx([1.5, 0], abs=0.1)


def test_a_fitted_bar_gives_the_precision_that_was_asked_for(random):
    scores = random.random(20_000)
    group = Decisions(scores, np.zeros(20_000), random.random(20_000) < scores)
    assert fit_threshold(0.9, [group]).at(0) == pytest.approx(0.8, abs=0.03)


def test_calibration_error_is_the_gap_between_score_and_accuracy():
    assert metrics.calibration_error([0.75] * 4, [True, True, True, False]) == 0
    assert metrics.calibration_error([0.9, 0.1], [False, False]) == pytest.approx(0.5)


def test_whitening_shrinks_the_direction_in_which_paraphrases_differ(random):
    groups = np.arange(40).repeat(5)
    noise = random.normal(size=(200, 16)) * ([6] + [0.1] * 15)
    vectors = unit(random.normal(size=(40, 16))[groups] + noise)

    def accuracy(points):
        cosines = points @ points.T - 2 * np.eye(200)
        return np.mean(groups[cosines.argmax(axis=1)] == groups)

    assert accuracy(fit_whitening(vectors, groups)(vectors)) > accuracy(vectors) + 0.1


def test_a_copy_of_an_entry_takes_nothing_from_its_part(random):
    query, *others = unit(random.normal(size=(4, 16)))

    def part(vectors):
        table, _ = vector_signals(query, vectors, np.arange(len(vectors) + 1), *[(*STANDARD,)] * 2)
        signals = dict(zip(VECTOR_SIGNALS, table, strict=True))
        return signals["reconstruction"][0]

    assert part(np.array([query, query, *others])) >= part(np.array([query, *others]))
