"""From rankings to calibrated scores, and from those to a decision."""

from collections.abc import Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from samesay_methods.calibration import Calibration, Evidence, decide
from samesay_methods.conflicts import Conflict
from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import softmax
from samesay_methods.normalise import has_han
from samesay_methods.word_lists import STOP_WORDS
from samesay_server.index.best import Mask
from samesay_server.index.view import View
from samesay_server.matching.conclusion import Conclusion
from samesay_server.matching.evidence import evidence_of
from samesay_server.matching.ranking import CLOSE_CANDIDATES, Ranking
from samesay_server.matching.synonyms import Wording, are_rivals, closest_wording

_DOUBTFUL = 0.45  # the most that a hit with a conflict scores; every threshold is higher
_WORTH_CHECKING = 0.15
_BARE_GRAMMAR_COSINE = 0.8
_SAME_TEXT = "the same text"
_AMBIGUOUS = "another entry reads the same, since groups of synonyms are joined"


class Scored(NamedTuple):
    row: int
    score: float
    raw_score: float
    density: float = 0
    conflict: Conflict | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_held_back(self) -> bool:
        return self.conflict is not None and self.score > _DOUBTFUL


def scored(
    ranking: Ranking, calibration: Calibration, notes: tuple[str, ...], count: int | None
) -> list[Scored]:
    """Each candidate's chance of being right. Twins share the first's; rivals split the rest."""
    evidence, twins = evidence_of(ranking), ranking.twins
    first, others = calibration.chances(evidence)
    chances = [first] * twins
    if rivals := ranking.logits[twins:]:
        chances += [min(others * share, first) for share in softmax(rivals)[:count]]
    if doubt := _unreadable(ranking, evidence):
        chances, notes = [chance * _DOUBTFUL / 2 for chance in chances], (*notes, doubt)
    raw_scores, found = ranking.candidates.raw_scores, []
    for place, chance in enumerate(chances[:count]):
        if chance > _WORTH_CHECKING and place < max(CLOSE_CANDIDATES, twins):
            ranking.conflict(place)
        row = ranking.rows[place]
        raw = ranking.logits[place] if raw_scores is None else raw_scores[ranking.numbers[place]]
        found.append(
            Scored(row, chance, raw, evidence["density"], ranking.conflicts.get(row), notes)
        )
    return found


def _unreadable(ranking: Ranking, evidence: Evidence) -> str:
    """Encoders give alike vectors to all that they can't read."""
    query = ranking.query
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
            slot = view.slots.item(item.row)
            if other and view.slots[other[0].row] != slot:
                item = item._replace(score=item.score * (1 - other[0].score / 2))
            if slot not in best or item.score > best[slot].score:
                best[slot] = item
    return sorted(best.values(), key=lambda item: -item.score)


def conclusion(
    view: View,
    text: str,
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
    # Where the query has synonyms, any of the entries that tie for first may prove the best.
    has_synonyms = bool(view.glossary.synonyms_in(text))
    if same := view.same_text(typed.text, allowed)[: None if has_synonyms else count]:
        raw_scores = {view.slots.item(item.row): item.raw_score for item in found}
        for row in same:
            slot = view.slots.item(row)
            by_slot[slot] = Scored(row, 1.0, raw_scores.get(slot, 0.0), notes=(_SAME_TEXT,))
    for item in chain(found, _spares(spare)):
        if len(by_slot) >= count and not (has_synonyms and item.score):
            break
        by_slot.setdefault(view.slots.item(item.row), item)

    if not by_slot:
        return Conclusion("none", [], [], truncated)
    items, findings, ceiling = list(by_slot.values()), [], 1.0
    if has_synonyms:
        items = _with_synonyms_told_apart(view, text, allowed, items)[:count]
    for item in items:
        ceiling = min(ceiling, _DOUBTFUL if item.is_held_back else item.score)
        reasons = [item.conflict.reason, *item.notes] if item.conflict else list(item.notes)
        findings.append((ceiling, item.raw_score, reasons))
    threshold = calibration.threshold(view.head.settings.precision, items[0].density)
    decision = decide(findings[0][0], findings[1][0] if len(items) > 1 else 0, threshold)
    if items[0].is_held_back:
        decision = "unsure"  # the conflict may be a synonym, so a person should see the hit
    return Conclusion(decision, [item.row for item in items[:top_k]], findings[:top_k], truncated)


def _with_synonyms_told_apart(
    view: View, text: str, allowed: Mask, items: list[Scored]
) -> list[Scored]:
    """Of the hits that tie for first, the closest to what was typed leads.

    Its rivals are doubtful. If one is just as close, then so is the leader, and they share a score.
    """
    worded = [_as_worded(item, closest_wording(view, text, item.row, allowed)) for item in items]
    score = items[0].score
    ties = len(list(takewhile(lambda item: item.score == score, items)))
    tied = sorted(worded[:ties], key=lambda pair: pair[1].distance)
    first = tied[0][1]
    rivals = {own.row: own for _, own in tied[1:] if are_rivals(view, first, own)}
    as_close = {view.wording(row) for row, own in rivals.items() if own.distance == first.distance}
    doubtful = min(score / (1 + len(as_close)), _DOUBTFUL)
    settled = [
        item._replace(score=doubtful, notes=(*item.notes, _AMBIGUOUS))
        if as_close or item.row in rivals
        else item
        for item, _ in tied
    ]
    settled.sort(key=lambda item: -item.score)
    return settled + [item for item, _ in worded[ties:]]


def _as_worded(item: Scored, wording: Wording) -> tuple[Scored, Wording]:
    notes = item.notes
    if _SAME_TEXT in notes and not wording.is_as_typed:
        notes = (f"{_SAME_TEXT}, apart from synonyms",)
    return item._replace(row=wording.row, notes=(*notes, *wording.notes)), wording


def _spares(spare: dict[int, float]) -> Iterator[Scored]:
    return (Scored(row, 0.0, raw_score) for row, raw_score in spare.items())
