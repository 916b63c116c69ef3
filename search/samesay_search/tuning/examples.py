"""Makes labelled examples from a collection's variants and its user's queries."""

import json
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from samesay.types import LabelledQuery
from samesay_methods.glossary import Phrasing
from samesay_methods.normalise import digest_of
from samesay_search.index.labels import label_term
from samesay_search.index.view import View
from samesay_search.matching.reading import readings

FOLDS = 10
FEWEST_EXAMPLES = 30
_MOST_OF_A_KIND = 2_000


@dataclass(frozen=True, slots=True)
class Example:
    phrasing: Phrasing
    relevant: frozenset[int]  # slots
    fold: int
    digest: int  # of its text
    row: int | None = None  # a variant's own row, which is hidden while it is the query
    label: str = ""  # a query's relevant ids
    is_feedback: bool = False

    @property
    def labelled_digest(self) -> int:
        """A query whose label was corrected is a new example."""
        return zlib.crc32(self.label.encode(), self.digest)


def examples_of(
    view: View, queries: Sequence[LabelledQuery], learned: Collection[int]
) -> list[Example]:
    """Without those that the encoder has `learned`, which would seem far easier than they are."""
    random = np.random.default_rng(0)
    examples = []
    for every in (_from_queries(view, queries), _from_variants(view)):
        kind = [example for example in every if example.digest not in learned]
        chosen = random.permutation(len(kind))[:_MOST_OF_A_KIND]
        examples += [kind[number] for number in np.sort(chosen)]
    return examples


def typical[T: tuple[Any, ...]](items: Sequence[T]) -> list[T]:
    """Those whose example, which comes first, may calibrate scores.

    Feedback is on the queries that were missed, so it would make every score too cautious.
    """
    return [item for item in items if not item[0].is_feedback]


def are_enough(examples: Sequence[Example]) -> bool:
    return sum(bool(example.relevant) for example in examples) >= FEWEST_EXAMPLES


def _slots_by_id(view: View) -> dict[str, int]:
    return {view.entries[slot].id: slot for slot in np.unique(view.slots[view.live]).tolist()}


def _from_queries(view: View, queries: Sequence[LabelledQuery]) -> list[Example]:
    """A query whose entries have all been deleted is passed over."""
    slots = _slots_by_id(view)
    examples = {}
    for number, query in enumerate(queries):
        relevant = frozenset(slots[entry_id] for entry_id in query.relevant if entry_id in slots)
        if query.relevant and not relevant:
            continue
        typed = view.glossary.read(query.text)
        is_confirmed = view.live[view.exact.rows(label_term("right", query.text))].any()
        if not (is_confirmed or view.same_text(typed.text, view.live)):  # those need no weights
            examples[typed.text] = Example(
                readings(view, typed, view.live)[0].phrasing,
                relevant,
                number % FOLDS,
                digest_of(query.text),
                label=json.dumps(sorted(set(query.relevant))),
            )
    return list(examples.values())


def _from_variants(view: View) -> list[Example]:
    """And from right labels. Consecutive rows go to different folds, so an entry keeps a row."""
    wordings = np.bincount(view.slots[~view.is_label], minlength=len(view.keys))
    has_siblings = (wordings > 1)[view.slots] | view.is_label
    return [
        Example(
            view.phrasings[row],
            frozenset([int(view.slots[row])]),
            row % FOLDS,
            digest_of(view.wording(row)),
            row,
            is_feedback=view.is_label.item(row),
        )
        for row in np.flatnonzero(view.live & has_siblings).tolist()
        if np.count_nonzero(view.live[view.rows_with_text(view.phrasings[row].text)])
        == (0 if view.is_label[row] else 1)
    ]
