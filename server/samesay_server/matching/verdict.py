"""From rankings to calibrated scores, and from those to a decision."""

from dataclasses import dataclass, replace

import numpy as np

from samesay_methods.calibration import Calibration, decide
from samesay_methods.conflicts import Conflict
from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import softmax
from samesay_methods.normalise import has_han
from samesay_methods.word_lists import STOP_WORDS
from samesay_server.index.view import Mask, View
from samesay_server.matching.conclusion import Conclusion, Finding
from samesay_server.matching.ranking import CLOSE_CANDIDATES, Ranking

_DOUBTFUL = 0.45  # the most that a hit with a conflict scores; every threshold is higher
_WORTH_CHECKING = 0.15
_BARE_GRAMMAR_COSINE = 0.8


@dataclass(frozen=True, slots=True)
class Scored:
    row: int
    score: float
    raw_score: float
    density: float = 0
    conflict: Conflict | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_held_back(self) -> bool:
        return self.conflict is not None and self.score > _DOUBTFUL


def scored(ranking: Ranking, calibration: Calibration, notes: tuple[str, ...] = ()) -> list[Scored]:
    """Each candidate's chance of being right. Twins share the first's; rivals split the rest."""
    first, others = calibration.chances(ranking.evidence)
    chances = np.full(len(ranking.logits), first)
    if ranking.twins < len(chances):
        chances[ranking.twins :] = np.minimum(
            others * softmax(ranking.logits[ranking.twins :]), first
        )
    if doubt := _unreadable(ranking):
        chances, notes = chances * _DOUBTFUL / 2, (*notes, doubt)
    raw_scores = ranking.candidates.raw_scores
    rows = ranking.candidates.rows.tolist()
    for place in np.flatnonzero(chances[: max(CLOSE_CANDIDATES, ranking.twins)] > _WORTH_CHECKING):
        ranking.conflict(int(place))
    return [
        Scored(
            row, chance, raw_score, ranking.evidence["density"], ranking.conflicts.get(row), notes
        )
        for row, chance, raw_score in zip(
            rows,
            chances.tolist(),
            (ranking.logits if raw_scores is None else raw_scores).tolist(),
            strict=True,
        )
    ]


def _unreadable(ranking: Ranking) -> str:
    """Encoders give alike vectors to all that they can't read."""
    query, evidence = ranking.query, ranking.evidence
    if not query.words:
        return "the query has no words"
    if "cosine" not in evidence:
        return ""
    if STOP_WORDS.issuperset(query.words) and evidence["cosine"] < _BARE_GRAMMAR_COSINE:
        return "the query has only stop words"
    settings = ranking.view.head.settings
    if settings.language == "en" and has_han(query.text) and evidence["unmet"] > 0:
        return 'the collection\'s language is "en", and the query has Chinese'
    return ""


def merged(view: View, whole: list[Scored], question: list[Scored]) -> list[Scored]:
    """Each entry's better score under two readings, lowered where the other prefers another."""
    best: dict[int, Scored] = {}
    for own, other in ((question, whole), (whole, question)):
        for item in own:
            slot = int(view.slots[item.row])
            if other and view.slots[other[0].row] != slot:
                item = replace(item, score=item.score * (1 - other[0].score / 2))
            if slot not in best or item.score > best[slot].score:
                best[slot] = item
    return sorted(best.values(), key=lambda item: -item.score)


def conclusion(
    view: View,
    typed: Phrasing,
    allowed: Mask,
    found: list[Scored],
    spare: dict[int, float],
    top_k: int,
    calibration: Calibration,
    truncated: bool,
) -> Conclusion:
    """Entries with the query's very text come first. Spare rows, which score 0, come last."""
    by_slot: dict[int, Scored] = {}
    count = max(top_k, 2)
    if same := view.same_text(typed.text, allowed)[:count].tolist():
        raw_scores = {int(view.slots[item.row]): item.raw_score for item in found}
        for row in same:
            slot = int(view.slots[row])
            by_slot[slot] = Scored(row, 1.0, raw_scores.get(slot, 0.0), notes=("the same text",))
    for item in found if len(found) >= count + len(same) else [*found, *_spares(spare)]:
        if len(by_slot) == count:
            break
        by_slot.setdefault(int(view.slots[item.row]), item)

    hits, ceiling = [], 1.0
    for item in by_slot.values():
        ceiling = min(ceiling, _DOUBTFUL if item.is_held_back else item.score)
        reasons = [item.conflict.reason, *item.notes] if item.conflict else list(item.notes)
        hits.append(Finding(item.row, ceiling, item.raw_score, reasons))
    if not hits:
        return Conclusion("none", hits, truncated)
    first, runner_up = next(iter(by_slot.values())), hits[1].score if len(hits) > 1 else 0
    threshold = calibration.threshold(view.head.settings.precision, first.density)
    decision = decide(hits[0].score, runner_up, threshold)
    if first.is_held_back:
        decision = "unsure"  # the conflict may be a synonym, so a person should see the hit
    return Conclusion(decision, hits[:top_k], truncated)


def _spares(spare: dict[int, float]) -> list[Scored]:
    return [Scored(row, 0.0, raw_score) for row, raw_score in spare.items()]
