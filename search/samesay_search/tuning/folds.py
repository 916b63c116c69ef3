"""Runs examples against a collection, each without anything that was learned from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samesay_methods.fusion import Vectors
from samesay_methods.whitening import Whitening, fit_whitening
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View
from samesay_search.matching.recall import DEPTH, by_all_signals
from samesay_search.tuning.examples import Example
from samesay_search.tuning.fitting import Trial

_REMOVED_SHARE = 0.3
_FEWEST_PARAPHRASES = 100
_MOST_ROWS = 10_000


class HeldOutQuery(NamedTuple):
    example: Example
    vector: Vectors
    relevant: frozenset[int]


@dataclass(frozen=True)
class Folds:
    view: View
    examples: Sequence[Example]
    vectors: Vectors

    def whitening(self, without: int | None = None) -> Whitening | None:
        """From variants and answerable queries, or None if they are too few."""
        view = self.view
        if sum(bool(example.relevant) for example in self.examples) < _FEWEST_PARAPHRASES:
            return None
        kept = [(n, e) for n, e in enumerate(self.examples) if e.relevant and e.fold != without]
        queries = [(n, min(example.relevant)) for n, example in kept if example.row is None]
        rows = view.rows_of(np.unique([min(example.relevant) for _, example in kept]))
        rows = rows[self._visible(without)[rows]][:_MOST_ROWS]
        return fit_whitening(
            np.vstack((view.vectors.vectors(rows), self.vectors[[n for n, _ in queries]])),
            np.array([*view.slots[rows], *(slot for _, slot in queries)]),
        )

    def runs(self, fold: int, most: int | None = None) -> list[tuple[Mask, list[HeldOutQuery]]]:
        """Some examples run again with their entries gone, as on-topic queries with no answer."""
        view, visible = self.view, self._visible(fold)
        removed = np.random.default_rng(fold).random(len(view.keys)) < _REMOVED_SHARE
        whole = [
            HeldOutQuery(example, vector, example.relevant)
            for example, vector in zip(self.examples, self.vectors, strict=True)
            if example.fold == fold
        ][:most]
        orphans = [
            run._replace(relevant=frozenset())
            for run in whole
            if run.relevant and removed[list(run.relevant)].all()
        ]
        return [(visible, whole), (visible & ~removed[view.slots], orphans)]

    def trials(self, fold: int, whitening: Whitening | None) -> list[tuple[Example, Trial]]:
        view, trials = self.view, []
        for allowed, runs in self.runs(fold):
            for example, vector, relevant in runs:
                near = view.nearest(vector, DEPTH, allowed)
                found = by_all_signals(view, example.phrasing, vector, near, allowed, whitening)
                if len(found.rows):
                    trial = Trial(view, example.phrasing, allowed, found, relevant)
                    trials.append((example, trial))
        return trials

    def without(self, learned: Collection[int]) -> Folds:
        kept = [n for n, example in enumerate(self.examples) if example.digest not in learned]
        return Folds(self.view, [self.examples[number] for number in kept], self.vectors[kept])

    def _visible(self, fold: int | None) -> Mask:
        visible = self.view.live.copy()
        visible[[e.row for e in self.examples if e.fold == fold and e.row is not None]] = False
        return visible
