"""Groups the logged queries that got no match, by meaning."""

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesay.types import Feedback, UnansweredGroup
from samesay_methods.cosine_scale import STANDARD
from samesay_methods.fusion import Vectors
from samesay_methods.normalise import has_han
from samesay_methods.verifying.alignment import Alignment, Text, text_of
from samesay_methods.verifying.conflicts import find_conflict
from samesay_methods.verifying.details import question_key
from samesay_search.index.view import View
from samesay_search.matching.conclusion import Conclusion
from samesay_search.matching.methods import AUTO
from samesay_search.matching.pipeline import match
from samesay_search.matching.query import Asked, Models, Search
from samesay_search.query_log import LogPart, logged_queries
from samesay_search.records import Weights

MOST_TEXTS = 10_000
_SAME_GROUP = STANDARD.reworded
_HITS, _EXAMPLES = 3, 5
_TEXTS_PER_STEP = 256
_LEADERS_AHEAD = 15


@dataclass(slots=True)
class _Asked:
    """One text, under one filter."""

    text: str
    where: dict[str, Any] = field(default_factory=dict)
    count: int = 0
    time: float = 0  # when it was last asked, or for a label, until when it settles its group


def find_unanswered(
    view: View,
    weights: Weights,
    models: Models,
    log: Iterable[LogPart],
    feedback: Sequence[Feedback],
    limit: int,
) -> list[UnansweredGroup]:
    """A group shows the text that has the most queries near it, so its label helps the most."""
    if not (asked := _most_asked(log)):
        return []
    settling = _settling(feedback)
    texts = _Texts(view, models, [*asked, *settling])
    waiting = _Waiting(view, weights, models, texts, len(asked))
    waiting.drop_settled(range(len(asked), len(asked) + len(settling)))
    groups = list(itertools.islice(waiting.groups(), limit))
    return sorted(groups, key=lambda group: -group.count)


def _most_asked(log: Iterable[LogPart]) -> list[_Asked]:
    found: dict[tuple[str, str], _Asked] = {}
    for time, (text, decision, _, where) in logged_queries(log):
        if decision != "match":
            own = found.setdefault((text, repr(where)), _Asked(text, where))
            own.count, own.time = own.count + 1, max(own.time, time)
    return heapq.nlargest(MOST_TEXTS, found.values(), key=lambda own: (own.count, own.time))


def _settling(feedback: Sequence[Feedback]) -> list[_Asked]:
    """A text near a right label comes back if it is asked again, and still gets no match."""
    return [
        _Asked(label.text, time=label.create_time.timestamp() if label.entry_id else math.inf)
        for label in feedback
        if label.verdict != "wrong" and label.create_time
    ]


class _Texts:
    """The logged texts, and then the labelled ones."""

    def __init__(self, view: View, models: Models, asked: Sequence[_Asked]) -> None:
        self.asked, self._glossary = asked, view.glossary
        self._phrasings = [view.glossary.read(own.text) for own in asked]
        parts = itertools.batched((own.text for own in self._phrasings), 1_000, strict=False)
        self._vectors: Vectors = np.concatenate(
            [models.encoder.embed(part, "query").values for part in parts]
        )
        self._languages = np.array([has_han(own.text) for own in asked], np.int64)
        least = [
            [view.reference.stored_scales[a, b].raw(_SAME_GROUP) for b in (False, True)]
            for a in (False, True)
        ]
        self._least = np.array(least, np.float32)[:, self._languages]

    def near(self, numbers: Sequence[int] | NDArray[np.int64], count: int) -> NDArray[np.bool_]:
        """For each of these texts, which of the first `count` are near it."""
        cosines = self._vectors[numbers] @ self._vectors[:count].T
        return cosines >= self._least[self._languages[numbers], :count]

    def agree(self, number: int, other: int) -> bool:
        """Encoders put "turn on" beside "turn off", and those need two answers."""
        return not find_conflict(Alignment(self._text(other), self._text(number)))

    def _text(self, number: int) -> Text:
        return text_of(self.asked[number].text, self._phrasings[number], self._glossary)


class _Waiting:
    """The logged texts that are in no group yet. Only those of a listed group are matched again."""

    def __init__(
        self, view: View, weights: Weights, models: Models, texts: _Texts, count: int
    ) -> None:
        self._view, self._weights, self._models, self._texts = view, weights, models, texts
        self._counts = np.array([own.count for own in texts.asked[:count]], np.float32)
        self._hits: dict[int, Conclusion] = {}

    def drop_settled(self, labels: Sequence[int]) -> None:
        asked, size = self._texts.asked, len(self._counts)
        labelled = {question_key(asked[label].text) for label in labels}
        if labelled:
            self._counts[[question_key(own.text) in labelled for own in asked[:size]]] = 0
        for part in itertools.batched(labels, _TEXTS_PER_STEP, strict=False):
            for label, near in zip(part, self._texts.near(list(part), size), strict=True):
                for number in np.flatnonzero(near & (self._counts > 0)).tolist():
                    if asked[number].time <= asked[label].time and self._texts.agree(label, number):
                        self._counts[number] = 0

    def groups(self) -> Iterator[UnansweredGroup]:
        """Greedy set cover. A text's count only falls, so a stale one is a bound."""
        size = len(self._counts)
        steps = np.array_split(np.arange(size), math.ceil(size / _TEXTS_PER_STEP))
        bounds = np.concatenate([self._texts.near(part, size) @ self._counts for part in steps])
        heap = [(-bound, number) for number, bound in enumerate(bounds.tolist())]
        heapq.heapify(heap)
        while heap:
            bound, leader = heapq.heappop(heap)
            if not self._counts[leader]:
                continue
            near = np.flatnonzero(self._texts.near([leader], size)[0] & (self._counts > 0))
            if self._counts[near].sum() >= -bound:
                near = near[[self._texts.agree(leader, other) for other in near.tolist()]]
                # The top of a heap is roughly what comes next, and a batch is cheaper a text.
                ahead = heap[: 0 if leader in self._hits else _LEADERS_AHEAD]
                likely = [number for _, number in ahead if self._counts[number]]
                self._match_again([leader, *near.tolist(), *likely])
            members = [own for own in near.tolist() if own != leader and self._counts[own]]
            count = self._counts[[leader, *members]].sum()
            if count < -bound:
                heapq.heappush(heap, (-count, leader))
            elif self._counts[leader]:
                yield self._group(leader, members, int(count))

    def _match_again(self, numbers: Sequence[int]) -> None:
        view, new = self._view, [own for own in dict.fromkeys(numbers) if own not in self._hits]
        for part in itertools.batched(new, _TEXTS_PER_STEP, strict=False):
            asked = [
                Asked(
                    Search(view, view.allowed(own.where), self._weights, _HITS, repr(own.where)),
                    own.text,
                )
                for own in map(self._texts.asked.__getitem__, part)
            ]
            for number, found in zip(part, match(AUTO, self._models, asked), strict=True):
                self._hits[number] = found
                self._counts[number] *= found.decision != "match"

    def _group(self, leader: int, members: list[int], count: int) -> UnansweredGroup:
        self._counts[[leader, *members]] = 0
        wordings = list(dict.fromkeys(self._texts.asked[own].text for own in (leader, *members)))
        hits = self._hits[leader].result(self._view).hits
        return UnansweredGroup(wordings[0], count, wordings[:_EXAMPLES], hits)
