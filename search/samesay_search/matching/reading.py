"""Reads a query as the person meant it."""

from typing import NamedTuple

from samesay_methods.clauses import question_in
from samesay_methods.glossary import Phrasing
from samesay_methods.repair import repaired, repairs_of
from samesay_methods.verifying.alignment import names_in
from samesay_search.index.lexicon import AllowedWords
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View

_STORY_WORDS = 16
_STORY_TIMES_ENTRY = 2.0


class Reading(NamedTuple):
    phrasing: Phrasing
    notes: tuple[str, ...] = ()


def readings(view: View, typed: Phrasing, allowed: Mask, written: str = "") -> list[Reading]:
    """The query with its slips mended. If it is a story, then also its question alone."""
    whole, lexicon = Reading(typed), AllowedWords(view, allowed)
    is_known = all(map(lexicon.count, typed.words))
    if not is_known and (repairs := repairs_of(typed, lexicon, names_in(written))):
        notes = [f'read "{typed.text[start:stop]}" as "{meant}"' for start, stop, meant in repairs]
        whole = Reading(view.glossary.read(repaired(typed.text, repairs)), tuple(notes))
    length = len(whole.phrasing.words)
    if length < max(_STORY_WORDS, _STORY_TIMES_ENTRY * view.words.mean_length):
        return [whole]
    question = view.glossary.read(question_in(whole.phrasing.text))
    if len(question.words) > 0.8 * length:
        return [whole]
    return [whole, Reading(question, (*whole.notes, f'the question is "{question.text[:80]}"'))]
