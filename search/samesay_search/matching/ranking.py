"""Puts candidates in order, and finds which of the first are twins or contradict the query."""

from collections.abc import Sequence

from samesay_methods.calibration import unrelated_signals
from samesay_methods.fusion import Fusion
from samesay_methods.sameness import DEFAULT_SAMENESS
from samesay_methods.verifying.alignment import Alignment, Text
from samesay_methods.verifying.conflicts import Conflict, find_conflict
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View
from samesay_search.matching.comparing import (
    LABEL_CONFLICT,
    aligned,
    conflict_with,
    sameness_of,
    stored_text,
)
from samesay_search.matching.methods import Method
from samesay_search.matching.recall import Candidates

CLOSE_CANDIDATES = 3
_ENOUGH_RIVALS = 5
_MOST_PAIRS = 8
_SWAP_REACH = 2.5
_TWIN_REACH = 4.0


class Ranking:
    """One or more candidates, best first. A candidate's place in `candidates` is its number."""

    def __init__(
        self,
        view: View,
        text: Text,
        allowed: Mask,
        candidates: Candidates,
        logits: Sequence[float],
        fusion: Fusion,
        conflicts: dict[int, Conflict | None],
    ) -> None:
        self.view, self.text, self.allowed, self.candidates = view, text, allowed, candidates
        self.query, self._alignments = text.phrasing, dict[int, Alignment]()
        self.conflicts = conflicts  # by row, for those that have been checked
        self._by_number, self._fusion = logits, fusion
        self.numbers = sorted(range(len(logits)), key=logits.__getitem__, reverse=True)
        self.rows = [candidates.rows[number] for number in self.numbers]
        self.logits = [logits[number] for number in self.numbers]
        self.twins = self._count_twins()

    @classmethod
    def of(
        cls,
        view: View,
        text: Text,
        allowed: Mask,
        candidates: Candidates,
        fusion: Fusion,
        method: Method,
        conflicts: dict[int, Conflict | None],
    ) -> Ranking:
        logits = fusion.logits(candidates.names, candidates.signals, candidates.crowding)
        ranking = cls(view, text, allowed, candidates, logits, fusion, conflicts)
        return ranking._with_contradiction_settled() if method.settles_close_calls else ranking

    def rival_logits(self) -> list[float]:
        """Where the first has few rivals, an unrelated entry joins them: to be alone is no lead."""
        rivals, names = self.logits[self.twins :], self.candidates.names
        if len(rivals) >= _ENOUGH_RIVALS:
            return rivals
        imagined = self._fusion.logits(names, unrelated_signals(names), self.candidates.crowding)
        return rivals + imagined

    def close_pairs(self, reach: float) -> list[tuple[str, str]]:
        """What a pair model should score: nothing, unless the call is close."""
        if self.twins == len(self.logits) or self.logits[0] - self.logits[self.twins] > reach:
            return []
        phrasings = self.view.phrasings
        count = max(sum(self.logits[0] - own <= reach for own in self.logits), CLOSE_CANDIDATES)
        rows = self.rows[: min(count, _MOST_PAIRS)]
        return [(self.query.text, phrasings[row].text) for row in rows]

    def rescored(self, pair_logits: Sequence[float], weight: float) -> Ranking:
        mean = sum(pair_logits) / len(pair_logits)
        return self._changed(
            {
                place: self.logits[place] + weight * (own - mean)
                for place, own in enumerate(pair_logits)
            }
        )

    def conflict(self, place: int) -> Conflict | None:
        row = self.rows[place]
        if row not in self.conflicts:
            own, *label = self.rows_to_verify(row)
            conflict = find_conflict(self.alignment(own))
            if label and not conflict and find_conflict(self.alignment(row)):
                conflict = LABEL_CONFLICT
            self.conflicts[row] = conflict
        return self.conflicts[row]

    def rows_to_verify(self, row: int) -> tuple[int, ...]:
        """A query that is closest to a label must also agree with the entry's own wording."""
        own = self.view.own_row(row, self.candidates.vector)
        return (row,) if own == row else (own, row)

    def alignment(self, row: int) -> Alignment:
        if row not in self._alignments:
            self._alignments[row] = aligned(self.view, self.text, row, self.allowed)
        return self._alignments[row]

    def are_copies(self, row: int, other: int) -> bool:
        first, second = self.view.entry(row), self.view.entry(other)
        return first.answer == second.answer != "" or self.view.same_wording(row, other)

    def _changed(self, logits_by_place: dict[int, float]) -> Ranking:
        logits = list(self._by_number)
        for place, logit in logits_by_place.items():
            logits[self.numbers[place]] = logit
        return Ranking(
            self.view,
            self.text,
            self.allowed,
            self.candidates,
            logits,
            self._fusion,
            self.conflicts,
        )

    def _with_contradiction_settled(self) -> Ranking:
        """If the first contradicts the query, and its own opposite is close behind, they swap."""
        conflict = self.conflict(0)
        if conflict is None:
            return self
        first, *others = self.rows[:CLOSE_CANDIDATES]
        coverage, logits = self.candidates.signal("word_coverage")[self.numbers], self.logits
        for place, row in enumerate(others, 1):
            if logits[0] - logits[place] > _SWAP_REACH or coverage[place] < coverage[0]:
                continue
            between = conflict_with(self.view, stored_text(self.view, row), first, self.allowed)
            if between and between.kind == conflict.kind and not self.conflict(place):
                return self._changed(
                    {0: min(logits[place], logits[0] - _SWAP_REACH), place: logits[0]}
                )
        return self

    def _count_twins(self) -> int:
        """How many of the first candidates say the same. They are no rivals to each other."""
        first, crowding = self.view.own_row(self.rows[0]), self.candidates.crowding
        for place, row in enumerate(map(self.view.own_row, self.rows[1:]), 1):
            if self.logits[0] - self.logits[place] > _TWIN_REACH or not (
                self.are_copies(first, row)
                or sameness_of(self.view, first, row, crowding, DEFAULT_SAMENESS)
            ):
                return place
        return len(self.rows)
