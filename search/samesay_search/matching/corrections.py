"""Applies a collection's feedback to a query: the labels on its very text, and nearby negatives."""

import numpy as np

from samesay_methods.calibration import DOUBTFUL
from samesay_methods.cosine_scale import STANDARD
from samesay_methods.normalise import has_han
from samesay_search.index.labels import label_term
from samesay_search.index.postings import Postings
from samesay_search.index.top_k import Indices, Mask
from samesay_search.index.vectors import cosines_with
from samesay_search.index.view import View
from samesay_search.matching.conclusion import Conclusion
from samesay_search.matching.query import Asked, Query

_CONFIRMED = "feedback says that this entry answers this text"
_UNANSWERABLE = "feedback says that no entry answers this text"
_NEAR_UNANSWERABLE = "feedback says that no entry answers a text that is closer to the query"
_NEAR_WRONG = "feedback says that this entry is wrong for a text that is closer to the query"


def without_wrong_entries(asked: Asked) -> Asked:
    """The entries that were labelled wrong for this very text are not searched."""
    view = asked.search.view
    if not view.negatives.labels.size:
        return asked
    rows = _labelled_rows(asked, label_term("wrong", asked.text))
    if not len(rows):
        return asked
    allowed = asked.search.allowed.copy()
    allowed[view.rows_of(view.slots[rows])] = False
    return _narrowed(asked, allowed, f"not {view.places(rows.tolist())}")


def without_labels(asked: Asked) -> Asked:
    return _narrowed(asked, asked.search.allowed & ~asked.search.view.is_label, "no labels")


def corrected(asked: Asked, query: Query, found: Conclusion) -> Conclusion:
    view, allowed, _, top_k, _ = asked.search
    if not view.head.feedback_count:
        return found
    if len(rows := _labelled_rows(asked, label_term("right", asked.text))):
        return _confirmed(view, rows.item(0), found, top_k)
    if not (view.negatives.labels.size and found.rows):
        return found
    if len(Postings.of(view.negatives.unanswerable).rows(label_term("none", asked.text))):
        return _lowered(found, 0, _UNANSWERABLE)._replace(decision="none")
    if found.decision == "none" or view.same_text(query.phrasing.text, allowed):
        return found
    return _beside_negatives(view, query, found)


def _labelled_rows(asked: Asked, term: str) -> Indices:
    rows = asked.search.view.exact.rows(term)
    return rows[asked.search.allowed[rows]]


def _narrowed(asked: Asked, allowed: Mask, name: str) -> Asked:
    where = f"{asked.search.where}, {name}"
    return asked._replace(search=asked.search._replace(allowed=allowed, where=where))


def _confirmed(view: View, row: int, found: Conclusion, top_k: int) -> Conclusion:
    rows, findings = [row], [(1.0, 0.0, [_CONFIRMED])]
    for other, (score, raw_score, reasons) in zip(found.rows, found.findings, strict=True):
        if view.slots[other] == view.slots[row]:
            findings[0] = 1.0, raw_score, [_CONFIRMED]
        else:
            rows.append(other)
            findings.append((min(score, DOUBTFUL), raw_score, reasons))
    return Conclusion("match", rows[:top_k], findings[:top_k], found.truncated)


def _beside_negatives(view: View, query: Query, found: Conclusion) -> Conclusion:
    """A negative counts if the query is nearer to it than to any row of the first entry."""
    vector, negatives, first = query.candidates.vector, view.negatives, found.rows[0]
    if vector is None:
        return found
    text, entry_id = query.phrasing.text, view.entry(first).id
    own = max(view.cosine_with(text, vector, row) for row in view.sibling_rows(first, view.live))
    cosines = cosines_with(negatives.levels, negatives.scales, vector)
    scales = [view.reference.query_scales[has_han(text), other] for other in (False, True)]
    least = np.array([scale.raw(own) for scale in scales])[negatives.is_chinese.astype(np.int64)]
    for number in sorted(np.flatnonzero(cosines > least).tolist(), key=lambda n: -cosines[n]):
        wrong = negatives.label(number)[1]
        cosine = scales[negatives.is_chinese.item(number)].standard(cosines.item(number))
        if not wrong and cosine >= STANDARD.reworded:
            return _lowered(found, DOUBTFUL / 2, _NEAR_UNANSWERABLE)._replace(decision="none")
        if wrong in ("", entry_id):
            reason = _NEAR_WRONG if wrong else _NEAR_UNANSWERABLE
            return _lowered(found, DOUBTFUL, reason)._replace(decision="unsure")
    return found


def _lowered(found: Conclusion, ceiling: float, reason: str) -> Conclusion:
    findings = [(min(score, ceiling), raw, reasons) for score, raw, reasons in found.findings]
    findings[0] = *findings[0][:2], [reason, *findings[0][2]]
    return found._replace(findings=findings)
