"""Measures similarity methods on labelled pairs."""

import time
from collections.abc import Sequence

import samesay
from samesay import LabelledPair
from samesay_cli.output import in_parts
from samesay_methods.metrics import Metrics, pair_figures

_PAIRS_PER_STEP = 1_000
_GIVE_PROBABILITIES = ("bert", "relstm")


def measure_pairs(
    client: samesay.Client,
    pairs: Sequence[LabelledPair],
    method: str,
    model: str,
    threshold: float | None,
) -> Metrics:
    client.similarity([pairs[0][:2]], method, model=model)  # loads the model
    start, scores = time.perf_counter(), []
    for part in in_parts(pairs, _PAIRS_PER_STEP, method):
        scores += client.similarity([p[:2] for p in part], method, model=model, skip_cache=True)
    speed = len(pairs) / (time.perf_counter() - start)
    if threshold is None and method in _GIVE_PROBABILITIES:
        threshold = 0.5
    return pair_figures(scores, [pair.label for pair in pairs], threshold) | {"per_second": speed}
