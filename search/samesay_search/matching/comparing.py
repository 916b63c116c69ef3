"""Compares a text with a stored entry, and stored entries with each other, with no model."""

from samesay_methods.sameness import sameness
from samesay_methods.verifying.alignment import MOST_PHRASINGS, Alignment, Text, text_of
from samesay_methods.verifying.conflicts import Conflict, contrast, find_conflict
from samesay_methods.verifying.details import question_key
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View

MOST_COPIES = 1_000
LABEL_CONFLICT = Conflict("label", "a detail differs from a text that has feedback")
"""Stands for any conflict with a label, whose words no reason may quote."""


def stored_text(view: View, row: int) -> Text:
    return text_of(view.wording(row), view.phrasings[row], view.glossary)


def aligned(view: View, text: Text, row: int, allowed: Mask) -> Alignment:
    """Labels have no say in what an entry's own wording holds to."""
    rows = view.sibling_rows(row, allowed)[:MOST_PHRASINGS]
    if view.head.feedback_count and not view.is_label.item(row):
        rows = [own for own in rows if not view.is_label.item(own)]
    phrasings = [stored_text(view, own) for own in rows]
    return Alignment(text, stored_text(view, row), phrasings)


def conflict_with(view: View, text: Text, row: int, allowed: Mask) -> Conflict | None:
    return find_conflict(aligned(view, text, row, allowed))


def other_answer(view: View, row: int, allowed: Mask) -> Conflict | None:
    """Whether another entry has this row's question, and a different answer."""
    answer, wording = view.entry(row).answer, view.wording(row)
    for other in view.same_text(view.phrasings[row].text, allowed)[:MOST_COPIES] if answer else ():
        entry = view.entry(other)
        if entry.answer not in ("", answer) and question_key(view.wording(other)) == question_key(
            wording
        ):
            return Conflict("answer", f"entry {entry.id} has the same question, and another answer")
    return None


def lone_replacement(pair: Alignment) -> Conflict | None:
    """With no encoder to ask, any word that stands in another's place is taken to matter."""
    if pair.is_bilingual or not (pair.extra and pair.missing and pair.differs_by(2)):
        return None
    ours, theirs = pair.spans
    return (
        contrast("word", ours[0].written, theirs[0].written)
        if len(ours) == len(theirs) == 1
        else None
    )


def sameness_of(
    view: View, row: int, other: int, crowding: float, floor: float, is_judged: bool = False
) -> float:
    """How alike two stored phrasings are, or 0 if they conflict or that is below `floor`.

    `is_judged` says that the caller will have the judge weigh the words that differ.
    """
    if view.wording(row) == view.wording(other):
        return 1
    score = 1.0
    if not view.same_wording(row, other):
        if (cosine := view.standard_cosine(row, other)) < floor:
            return 0
        a, b = view.phrasings[row], view.phrasings[other]
        if (score := sameness(a, b, cosine, crowding, view.words.idf)) < floor:
            return 0
    for first, second in ((row, other), (other, row)):
        pair = aligned(view, stored_text(view, first), second, view.live)
        if find_conflict(pair) or (not is_judged and lone_replacement(pair)):
            return 0
    return score
