import numpy as np
import pytest

from samesay_methods.cosine_scale import STANDARD, CosineScale
from samesay_methods.fusion import unit
from samesay_methods.reference import Reference
from samesay_methods.reference_texts import reference_texts
from samesay_methods.vector_signals import vector_signals

WIDTH = 512


def reference_vectors(random):
    """Each rewording and synonym lies near its question or word."""
    columns = []
    for language in reference_texts():
        questions, _, words, _, *others = (random.normal(size=(len(c), WIDTH)) for c in language)
        near = [own + 0.7 * random.normal(size=own.shape) for own in (questions, words)]
        columns += questions, near[0], words, near[1], *others
    return unit(np.vstack(columns))


def narrowed(vectors, floor):
    """As from an encoder whose cosines all lie above `floor`."""
    common = np.full((len(vectors), 1), np.sqrt(floor))
    return np.hstack((vectors * np.sqrt(1 - floor), common)).astype(np.float32)


@pytest.mark.parametrize("floor", [0.5, 0.85])
def test_signals_do_not_depend_on_an_encoders_band_of_cosines(floor):
    random = np.random.default_rng(0)
    texts, query = reference_vectors(random), random.normal(size=(1, WIDTH))
    stored = unit(query + random.normal(size=(6, WIDTH)) * random.uniform(0.3, 3, (6, 1)))

    def signals(floor):
        reference = Reference.of(*[narrowed(texts, floor)] * 2)
        scale = (*reference.query_scale(False, False),)
        own, edges = narrowed(unit(query), floor)[0], np.array([0, 1, 4, 6])
        table, _ = vector_signals(own, narrowed(stored, floor), edges, scale, scale)
        return [*table.flat, reference.background(own, False)]

    np.testing.assert_allclose(signals(floor), signals(0), atol=1e-3)


def test_an_encoder_that_cannot_tell_rewordings_apart_gets_no_credit_for_noise():
    random = np.random.default_rng(0)
    unrelated, reworded = random.normal(0.9, 0.02, (2, 1_000))
    scale = CosineScale.measured(unrelated, reworded, 1, deviations=5)
    assert max(map(scale.standard, unrelated)) < STANDARD.reworded


def test_a_standard_cosine_maps_back_to_the_raw_one():
    scale = CosineScale(0.55, 0.85, 1)
    for cosine in (0.6, 0.85, 0.97):
        assert scale.raw(scale.standard(cosine)) == pytest.approx(cosine)
