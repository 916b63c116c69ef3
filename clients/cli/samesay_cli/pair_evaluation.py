"""Measures similarity methods on labelled pairs."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import samesay
from samesay_cli.output import in_parts, print_figures, print_json
from samesay_cli.pair_files import read_pairs
from samesay_export.training.pairs import LabelledPair
from samesay_methods.metrics import Figures, pair_figures

_PAIRS_PER_STEP = 1_000
_GIVE_PROBABILITIES = ("bert", "relstm")


def evaluate_pairs(
    file: Path,
    connect: Callable[[], AbstractContextManager[samesay.Client]],
    methods: Sequence[str],
    model: str,
    threshold: float | None,
    limit: int | None,
    as_json: bool,
) -> None:
    pairs = read_pairs(file, graded=True)[:limit]
    with connect() as client:
        figures = {method: _measure(client, pairs, method, model, threshold) for method in methods}
    if as_json:
        print_json({"pairs": len(pairs), "methods": figures})
    else:
        print_figures(f"{len(pairs):,} pairs", figures)


def _measure(
    client: samesay.Client,
    pairs: Sequence[LabelledPair],
    method: str,
    model: str,
    threshold: float | None,
) -> Figures:
    client.similarity([pairs[0][:2]], method, model=model)  # loads the model
    start, scores = time.perf_counter(), []
    for part in in_parts(pairs, _PAIRS_PER_STEP, method):
        scores += client.similarity([p[:2] for p in part], method, model=model, skip_cache=True)
    speed = len(pairs) / (time.perf_counter() - start)
    if threshold is None and method in _GIVE_PROBABILITIES:
        threshold = 0.5
    return pair_figures(scores, [pair.label for pair in pairs], threshold) | {"per_second": speed}
