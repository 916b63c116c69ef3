"""From rankings to calibrated scores, and from those to a decision."""

from collections.abc import Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from samesay_methods.calibration import DOUBTFUL, Calibration
from samesay_methods.glossary import Phrasing
from samesay_methods.logistic import softmax
from samesay_methods.normalise import exact_form
from samesay_methods.verifying.alignment import text_of
from samesay_methods.verifying.conflicts import Conflict
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View
from samesay_search.matching.comparing import MOST_COPIES, conflict_with, other_answer
from samesay_search.matching.conclusion import Conclusion
from samesay_search.matching.evidence import evidence_of, why_unreadable
from samesay_search.matching.ranking import CLOSE_CANDIDATES, Ranking
from samesay_search.matching.synonyms import Wording, are_rivals, closest_wording

_WORTH_CHECKING = 0.15
_SAME_TEXT = "the same text"
_AMBIGUOUS = "another entry reads the same, since groups of synonyms are joined"


class ScoredRow(NamedTuple):
    row: int
    score: float
    raw_score: float
    density: float = 0
    conflict: Conflict | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_held_back(self) -> bool:
        return self.conflict is not None and self.score > DOUBTFUL


def scored(
    ranking: Ranking, calibration: Calibration, notes: tuple[str, ...], count: int | None
) -> list[ScoredRow]:
    """Each candidate's chance of being right. Twins share the first's; rivals split the rest."""
    evidence, twins = evidence_of(ranking), ranking.twins
    first, others = calibration.chances(evidence)
    chances = [first] * twins
    if rivals := ranking.logits[twins:]:
        chances += [min(others * share, first) for share in softmax(rivals)[:count]]
    if evidence["unreadable"]:
        notes = *notes, why_unreadable(ranking, evidence)
    raw_scores, found = ranking.candidates.raw_scores, []
    for place, chance in enumerate(chances[:count]):
        if chance > _WORTH_CHECKING and place < max(CLOSE_CANDIDATES, twins):
            ranking.conflict(place)
        row = ranking.rows[place]
        raw = ranking.logits[place] if raw_scores is None else raw_scores[ranking.numbers[place]]
        found.append(
            ScoredRow(
                row, chance, raw, evidence[calibration.density], ranking.conflicts.get(row), notes
            )
        )
    return found


def merged(view: View, whole: list[ScoredRow], question: list[ScoredRow]) -> list[ScoredRow]:
    """Each entry's better score under two readings, lowered where the other prefers another."""
    best: dict[int, ScoredRow] = {}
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
    found: list[ScoredRow],
    spare: dict[int, float],
    top_k: int,
    calibration: Calibration,
    truncated: bool,
) -> Conclusion:
    """Entries with the query's very text come first. Spare rows, which score 0, come last."""
    by_slot: dict[int, ScoredRow] = {}
    count = max(top_k, CLOSE_CANDIDATES)
    # Where the query has synonyms, any of the entries that tie for first may prove the best.
    has_synonyms = bool(view.glossary.synonyms_in(text))
    most = None if has_synonyms else count + MOST_COPIES
    if same := view.same_text(typed.text, allowed)[:most]:
        raw_scores = {view.slots.item(item.row): item.raw_score for item in found}
        own = text_of(text, typed, view.glossary)
        for row in sorted(same, key=lambda row: exact_form(view.wording(row)) != exact_form(text)):
            slot = view.slots.item(row)
            # Reading a text drops its case and its superscripts, which a detail may rest on.
            conflict = conflict_with(view, own, row, allowed) if own.details else None
            notes = () if conflict else (_SAME_TEXT,)
            by_slot[slot] = ScoredRow(row, 1.0, raw_scores.get(slot, 0.0), 0, conflict, notes)
    for item in chain(found, _spares(spare)):
        if len(by_slot) >= count and not (has_synonyms and item.score):
            break
        by_slot.setdefault(view.slots.item(item.row), item)

    if not by_slot:
        return Conclusion("none", [], [], truncated)
    items, findings, ceiling = list(by_slot.values()), [], 1.0
    if view.head.feedback_count:  # a label holds a customer's words, which no reply shows
        items = [item._replace(row=view.own_row(item.row)) for item in items]
    if has_synonyms:
        items = _with_synonyms_told_apart(view, text, allowed, items)
    items = _with_copies_told_apart(view, allowed, items)[:count]
    for item in items:
        ceiling = min(ceiling, DOUBTFUL if item.is_held_back else item.score)
        reasons = [item.conflict.reason, *item.notes] if item.conflict else list(item.notes)
        findings.append((ceiling, item.raw_score, reasons))
    best, runner_up = items[0], findings[1][0] if len(items) > 1 else 0
    decision = calibration.decide(
        view.head.settings.precision, best.score, runner_up, best.density, bool(best.conflict)
    )
    return Conclusion(decision, [item.row for item in items[:top_k]], findings[:top_k], truncated)


def _with_copies_told_apart(view: View, allowed: Mask, items: list[ScoredRow]) -> list[ScoredRow]:
    """Of the hits that tie for first, one with no conflict leads.

    It is held back if another entry has the same question, and a different answer.
    """
    score, verified = items[0].score, items[:CLOSE_CANDIDATES]
    first, *others = sorted(verified, key=lambda item: item.score != score or bool(item.conflict))
    if score > DOUBTFUL and not first.conflict:
        first = first._replace(conflict=other_answer(view, first.row, allowed))
    return [first, *others, *items[CLOSE_CANDIDATES:]]


def _with_synonyms_told_apart(
    view: View, text: str, allowed: Mask, items: list[ScoredRow]
) -> list[ScoredRow]:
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
    doubtful = min(score / (1 + len(as_close)), DOUBTFUL)
    settled = [
        item._replace(score=doubtful, notes=(*item.notes, _AMBIGUOUS))
        if as_close or item.row in rivals
        else item
        for item, _ in tied
    ]
    settled.sort(key=lambda item: -item.score)
    return settled + [item for item, _ in worded[ties:]]


def _as_worded(item: ScoredRow, wording: Wording) -> tuple[ScoredRow, Wording]:
    notes = item.notes
    if _SAME_TEXT in notes and not wording.is_as_typed:
        notes = (f"{_SAME_TEXT}, apart from synonyms",)
    return item._replace(row=wording.row, notes=(*notes, *wording.notes)), wording


def _spares(spare: dict[int, float]) -> Iterator[ScoredRow]:
    return (ScoredRow(row, 0.0, raw_score) for row, raw_score in spare.items())
