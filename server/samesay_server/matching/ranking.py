"""Puts candidates in order, and gathers the evidence on whether the first is right."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samesay_methods.conflicts import Conflict
from samesay_methods.fusion import Fusion
from samesay_methods.glossary import Phrasing
from samesay_methods.grammar import asked_for
from samesay_methods.logistic import softmax
from samesay_methods.normalise import has_han
from samesay_methods.sameness import DEFAULT_SAMENESS, share_by_rarity
from samesay_methods.word_lists import EMPTY_WORDS
from samesay_server.index.view import Mask, View
from samesay_server.matching.comparing import conflict_with, sameness_of
from samesay_server.matching.recall import Candidates

CLOSE_CANDIDATES = 3
_CLOSE_CALL = 0.7  # in logits: the runner-up is at least half as likely as the first
_SWAP_REACH = 2.5
_LONGEST_LEAD = 8.0
_DENSEST_CROWD = 0.6


@dataclass(frozen=True)
class Ranking:
    """One or more candidates, best first."""

    view: View
    query: Phrasing
    allowed: Mask
    candidates: Candidates
    logits: NDArray[np.float64]
    conflicts: dict[int, Conflict | None]  # by row, for those that have been checked

    @classmethod
    def of(
        cls,
        view: View,
        query: Phrasing,
        allowed: Mask,
        candidates: Candidates,
        fusion: Fusion,
        is_auto: bool,
    ) -> "Ranking":
        logits = fusion.logits(candidates.signals, candidates.crowding)
        ranking = cls(view, query, allowed, candidates, logits, {}).reordered(logits)
        return ranking._with_contradiction_settled() if is_auto else ranking

    def reordered(self, logits: NDArray[np.float64]) -> "Ranking":
        order = np.argsort(-logits, kind="stable")
        candidates = self.candidates.taking(order)
        return Ranking(
            self.view, self.query, self.allowed, candidates, logits[order], self.conflicts
        )

    def _with_contradiction_settled(self) -> "Ranking":
        """If the first contradicts the query, and its own opposite is close behind, they swap."""
        conflict = self.conflict(0)
        if conflict is None or conflict.may_be_synonym:
            return self
        first, *others = self.candidates.rows[:CLOSE_CANDIDATES].tolist()
        coverage = self.candidates.signals["word_coverage"]
        for place, row in enumerate(others, 1):
            if self.logits[0] - self.logits[place] > _SWAP_REACH or coverage[place] < coverage[0]:
                continue
            between = conflict_with(self.view, self.view.phrasings[row], first, self.allowed)
            if between and between.kind == conflict.kind and not self.conflict(place):
                logits = self.logits.copy()
                logits[0], logits[place] = min(logits[place], logits[0] - _SWAP_REACH), logits[0]
                return self.reordered(logits)
        return self

    def close_pairs(self) -> list[tuple[str, str]]:
        """What a pair model should score: nothing, unless the call is close."""
        if self.twins == len(self.logits) or self.logits[0] - self.logits[self.twins] > _CLOSE_CALL:
            return []
        rows = self.candidates.rows[:CLOSE_CANDIDATES]
        return [(self.query.text, self.view.phrasings[row].text) for row in rows]

    def rescored(self, pair_logits: NDArray[np.floating], weight: float) -> "Ranking":
        logits = self.logits.copy()
        logits[: len(pair_logits)] += weight * (pair_logits - pair_logits.mean())
        return self.reordered(logits)

    def conflict(self, place: int) -> Conflict | None:
        row = int(self.candidates.rows[place])
        if row not in self.conflicts:
            self.conflicts[row] = conflict_with(self.view, self.query, row, self.allowed)
        return self.conflicts[row]

    @cached_property
    def twins(self) -> int:
        """How many of the first candidates say the same. They are no rivals to each other."""
        first, *others = self.candidates.rows.tolist()
        for place, row in enumerate(others, 1):
            if self.logits[0] - self.logits[place] > _LONGEST_LEAD / 2 or not self._are_twins(
                first, row
            ):
                return place
        return len(self.logits)

    @cached_property
    def evidence(self) -> dict[str, float]:
        shares = softmax(self.logits)
        rivals = float(shares[self.twins :].sum())
        evidence = {name: float(values[0]) for name, values in self.candidates.signals.items()}
        conflict = self.conflict(0)
        magnitude = math.log10(max(self.view.head.entry_count, 1))
        size = max(magnitude - 2, 0)  # in tenfold steps past 100 entries
        crowd = math.sqrt(self.candidates.crowding)
        evidence |= {
            "bias": 1,
            "odds": min(math.log((1 - rivals) / max(rivals, 1e-9)), _LONGEST_LEAD),
            "share": 1 - rivals,
            "size": size,
            "near_twin_by_size": size * self._has_near_twin(),
            "contradicted": conflict is not None and not conflict.may_be_synonym,
            "other_subject": conflict is not None and conflict.may_be_synonym,
            **self._word_evidence(evidence.get("cosine")),
        }
        return evidence | {
            "phrasings_by_crowding": evidence["phrasings"] * crowd,
            "density": max(magnitude + evidence["phrasings"] - 1, 0) * min(crowd, _DENSEST_CROWD),
        }

    def _are_twins(self, row: int, other: int) -> bool:
        if self._are_copies(row, other):
            return True
        return sameness_of(self.view, row, other, self.candidates.crowding, DEFAULT_SAMENESS) > 0

    def _are_copies(self, row: int, other: int) -> bool:
        first, second = self.view.entry(row), self.view.entry(other)
        return first.answer == second.answer != "" or self.view.same_wording(row, other)

    def _has_near_twin(self) -> bool:
        """Among thousands of entries, those that only seem twins are often meant to differ."""
        first, *twins = self.candidates.rows[: self.twins].tolist()
        return not all(self._are_copies(first, twin) for twin in twins)

    def _word_evidence(self, cosine: float | None) -> dict[str, float]:
        """The weightiest words that the query and the first entry don't share."""
        row = int(self.candidates.rows[0])
        closest, siblings = self.view.phrasings[row], self.view.siblings(row, self.allowed)
        evidence = {
            "phrasings": math.log10(min(len(siblings), 10)),
            "other_question": asked_for(self.query.words) != asked_for(closest.words),
        }
        if cosine is not None and has_han(closest.text) != has_han(self.query.text):
            return evidence | dict.fromkeys(("unmet", "unasked"), 1 - cosine)
        words = self.view.words
        asked, stored = (set(p.words) - EMPTY_WORDS for p in (self.query, closest))
        unmet = asked.difference(*(phrasing.words for phrasing in siblings))
        return evidence | {
            "unmet": share_by_rarity(unmet, asked, words.rarity),
            "unasked": share_by_rarity(stored - asked, stored, words.rarity),
        }
