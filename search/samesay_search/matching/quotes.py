"""The sentences of an answer, and the reason that quotes one."""

import textwrap
from itertools import islice

from samesay_methods.glossary import clean
from samesay_methods.memo import memoised_if_short
from samesay_methods.normalise import has_han
from samesay_methods.sentences import sentence_spans
from samesay_search.index.segment import answer_terms

OPENING = "the answer says "

_MOST_SENTENCES = 200
_QUOTE_CHARACTERS = {False: 240, True: 80}  # in English, and in Chinese


def quote(sentence: str) -> str:
    return f'{OPENING}"{sentence}"'


def quotes_of(answer: str) -> list[str]:
    return [quote(sentence) for sentence, _ in sentences_of(answer)]


@memoised_if_short(256, longest=2_000)
def sentences_of(answer: str) -> list[tuple[str, frozenset[str]]]:
    """A sentence that is too long to quote counts as several."""
    longest = _QUOTE_CHARACTERS[has_han(answer)]
    parts = (
        part
        for start, stop in sentence_spans(answer)
        for part in textwrap.wrap(answer[start:stop], longest)
    )
    return [(own, frozenset(answer_terms(clean(own)))) for own in islice(parts, _MOST_SENTENCES)]
