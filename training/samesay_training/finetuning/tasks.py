"""How a pair model and an encoder each learn from a collection, and how each is measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn import functional

from samesay import LabelledPair
from samesay_methods.metrics import Metrics, first_right, rank_figures
from samesay_training.finetuning.material import Candidate, Material, TrainingExample
from samesay_training.finetuning.rewording import masked
from samesay_training.finetuning.transformer import Transformer
from samesay_training.loop import by_length

Inputs = Sequence[tuple[str, ...]]
Model = Callable[[Inputs], ArrayLike]

_PAIRS_PER_BATCH = 32
_NEGATIVES = 3
_SWAPPED_SHARE = 0.25
_MASKED_SHARE = 0.2
_GENERAL_SHARE = 0.2

_EXAMPLES_PER_BATCH = 32
_TEMPERATURE = 0.05
_ANSWER_SHARE = 0.25
_ANSWER_CHARACTERS = 100


def _general(
    pairs: Sequence[LabelledPair], beside: int, random: np.random.Generator
) -> list[LabelledPair]:
    return [pairs[n] for n in random.permutation(len(pairs))[: round(_GENERAL_SHARE * beside)]]


@dataclass(frozen=True)
class PairModelTask:
    """A group is one text against its entry and some near misses, or one general pair."""

    model: Transformer
    material: Material
    general: Sequence[LabelledPair]

    def batches(self, random: np.random.Generator) -> list[list[list[LabelledPair]]]:
        groups = [self._group(example, random) for example in self.material.epoch(random)]
        singles = [[pair] for pair in _general(self.general, sum(map(len, groups)), random)]
        batches = [
            [own[number] for number in batch]
            for own, size in ((groups, 1 + _NEGATIVES), (singles, 1))
            for batch in by_length(
                [max(len(pair.a + pair.b) for pair in group) for group in own],
                _PAIRS_PER_BATCH // size,
                random,
            )
        ]
        return [batches[number] for number in random.permutation(len(batches))]

    def loss(self, batch: list[list[LabelledPair]]) -> torch.Tensor:
        """The paper's classification of each pair, and each group's choice of its right pair."""
        logits = self.model([pair[:2] for group in batch for pair in group])
        labels = logits.new_tensor([pair.label for group in batch for pair in group])
        parts = logits.split([len(group) for group in batch])
        choices = (-own.log_softmax(0)[0] * g[0].label for own, g in zip(parts, batch, strict=True))
        return functional.binary_cross_entropy_with_logits(logits, labels) + sum(choices) / len(
            batch
        )

    def run(self, inputs: Inputs) -> ArrayLike:
        return np.asarray(self.model(inputs).cpu().numpy())

    def validate(self) -> float:
        return self.figures(self.run)["mrr"] or 0

    def figures(self, model: Model) -> Metrics:
        """Of `sotm`: the model orders what BM25 recalled."""
        examples = self.material.held_out
        pairs = [(e.text, found.text) for e in examples for found in e.recalled]
        edges = np.cumsum([len(example.recalled) for example in examples])
        scores = np.split(np.asarray(model(pairs) if pairs else []), edges[:-1])
        return _figures(examples, [example.recalled for example in examples], scores)

    def _group(self, example: TrainingExample, random: np.random.Generator) -> list[LabelledPair]:
        negatives = self.material.negatives(example, _NEGATIVES, random)
        text, others = example.text, [(found.text, 0) for found in negatives]
        if example.right:
            others.insert(0, (self.material.positive(example, random), 1))
            if random.random() < _MASKED_SHARE:
                text = masked(text, others[0][0], self.model.mask, random)
        if random.random() < _SWAPPED_SHARE:
            return [LabelledPair(other, text, label) for other, label in others]
        return [LabelledPair(text, other, label) for other, label in others]


class Triple(NamedTuple):
    """A text, and others with their entries: one that says the same, and then a near miss."""

    text: str
    right: tuple[int, ...]
    others: list[Candidate]


@dataclass(frozen=True)
class EncoderTask:
    model: Transformer
    material: Material
    general: Sequence[LabelledPair]

    def batches(self, random: np.random.Generator) -> list[list[Triple]]:
        triples = [self._triple(e, random) for e in self.material.epoch(random) if e.right]
        same = [pair for pair in self.general if pair.label]
        for number, pair in enumerate(_general(same, len(triples), random), 1):
            triples.append(Triple(pair.a, (-number,), [Candidate(-number, pair.b)]))
        order = random.permutation(len(triples))
        parts = np.array_split(order, -(-len(order) // _EXAMPLES_PER_BATCH))
        return [[triples[number] for number in part] for part in parts]

    def loss(self, batch: list[Triple]) -> torch.Tensor:
        """Each text must pick the batch's texts of its own entries over all the others."""
        others = [other for triple in batch for other in triple.others]
        query, document = self.model.prefixes
        vectors = self.model(
            [(query + triple.text,) for triple in batch] + [(document + o.text,) for o in others]
        )
        right = vectors.new_tensor([[o.entry in t.right for o in others] for t in batch])
        with torch.autocast(vectors.device.type, enabled=False):
            logits = vectors[: len(batch)] @ vectors[len(batch) :].T / _TEMPERATURE
        return functional.cross_entropy(logits, right / right.sum(1, keepdim=True))

    def run(self, inputs: Inputs) -> ArrayLike:
        prefix = self.model.prefixes[0]
        return np.asarray(self.model([(prefix + text,) for (text,) in inputs]).cpu().numpy())

    def validate(self) -> float:
        return self.figures(self.run)["mrr"] or 0

    def figures(self, model: Model) -> Metrics:
        """Of `embedding`, among all the entries that any held-out text means or recalled."""
        examples, phrasings = self.material.held_out, self.material.phrasings
        entries = {n for e in examples for n in (*e.right, *(found.entry for found in e.recalled))}
        pool = [Candidate(n, text) for n in sorted(entries) for text in phrasings[n][:20]]
        vectors = np.asarray(model([(e.text,) for e in examples] + [(c.text,) for c in pool]))
        cosines = vectors[: len(examples)] @ vectors[len(examples) :].T
        return _figures(examples, [pool] * len(examples), list(cosines))

    def _triple(self, example: TrainingExample, random: np.random.Generator) -> Triple:
        material, entry = self.material, example.right[0]
        same = material.positive(example, random)
        if material.answers[entry] and random.random() < _ANSWER_SHARE:
            same = material.answers[entry][:_ANSWER_CHARACTERS]
        others = [Candidate(entry, same), *material.negatives(example, 1, random)]
        return Triple(example.text, example.right, others)


def _figures(
    examples: Sequence[TrainingExample],
    candidates: Sequence[Sequence[Candidate]],
    scores: Sequence[ArrayLike],
) -> Metrics:
    ranks = []
    for example, own, values in zip(examples, candidates, scores, strict=True):
        order = np.argsort(np.negative(values), kind="stable")[:200]
        ranks.append(first_right(list(dict.fromkeys(own[n].entry for n in order)), example.right))
    return rank_figures(ranks)
