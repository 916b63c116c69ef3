"""Makes labelled examples from a collection's variants and its user's queries."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samesay.checks import quote
from samesay.errors import InvalidArgumentError
from samesay.types import LabelledQuery
from samesay_methods.glossary import Phrasing
from samesay_server.index.view import View
from samesay_server.matching.reading import readings

FOLDS = 10
_MOST_OF_A_KIND = 2_000


@dataclass(frozen=True, slots=True)
class Example:
    phrasing: Phrasing
    relevant: frozenset[int]  # slots
    fold: int
    row: int | None = None  # a variant's own row, which is hidden while it is the query

    @property
    def digest(self) -> int:
        return zlib.crc32(self.phrasing.text.encode())


def examples_of(view: View, queries: Sequence[LabelledQuery]) -> list[Example]:
    random = np.random.default_rng(0)
    examples = []
    for kind in (_from_queries(view, queries), _from_variants(view)):
        chosen = random.permutation(len(kind))[:_MOST_OF_A_KIND]
        examples += [kind[number] for number in np.sort(chosen)]
    return examples


def _from_queries(view: View, queries: Sequence[LabelledQuery]) -> list[Example]:
    live = np.unique(view.slots[view.live]).tolist()
    slots = {view.entries[slot].id: slot for slot in live}
    examples = {}
    for number, query in enumerate(queries):
        if unknown := [entry_id for entry_id in query.relevant if entry_id not in slots]:
            raise InvalidArgumentError(
                f"queries[{number}].relevant names {quote(unknown[0])}, which is not an entry's id"
            )
        typed = view.glossary.read(query.text)
        if not len(view.same_text(typed.text, view.live)):  # those need no weights
            phrasing = readings(view, typed)[0].phrasing
            relevant = frozenset(slots[entry_id] for entry_id in query.relevant)
            examples[typed.text] = Example(phrasing, relevant, number % FOLDS)
    return list(examples.values())


def _from_variants(view: View) -> list[Example]:
    """Consecutive rows go to different folds, so an entry always keeps a phrasing."""
    has_siblings = (np.diff(view.starts) > 1)[view.slots]
    return [
        Example(view.phrasings[row], frozenset([int(view.slots[row])]), row % FOLDS, row)
        for row in np.flatnonzero(view.live & has_siblings).tolist()
        if np.count_nonzero(view.live[view.rows_with_text(view.phrasings[row].text)]) == 1
    ]
