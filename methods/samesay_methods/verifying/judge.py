"""Weighs the words that near twins add, drop or replace, and that no exact comparison settles.

Each difference gets a chance of being harmless, by a logistic model, and the chances multiply.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from samesay_methods.calibration import chance_of
from samesay_methods.chinese_words import dictionary_count
from samesay_methods.normalise import has_han
from samesay_methods.sounds import sounds
from samesay_methods.verifying.alignment import DETAIL, Alignment, Span, Text
from samesay_methods.verifying.conflicts import Conflict, contrast, quoted
from samesay_methods.verifying.grammar import PREPOSITIONS, subjects
from samesay_methods.word_lists import chinese_tag
from samesay_methods.word_weights import general_idf

_MOST_SPANS = 2
_MOST_WORDS = 4
_TYPICAL_SYNONYM = 0.8  # a standard cosine
_NAME_TAGS = ("nr", "ns", "nt", "nz")


class Judge(BaseModel, frozen=True):
    replaced: dict[str, float]
    unpaired: dict[str, float]
    least: float  # the chance that a lone difference needs

    def accepts(self, chances: Sequence[float]) -> bool:
        """Several need less, since texts that differ in many places are mostly rewordings."""
        return math.prod(chances) >= math.pow(self.least, math.sqrt(len(chances)))


class Difference(NamedTuple):
    asked: Span | None
    stored: Span | None
    features: dict[str, float]

    @property
    def is_other_subject(self) -> bool:
        """One noun for another, in texts that are otherwise word for word the same.

        So much shared text gives any two nouns a high cosine, and real rewordings are seldom so
        exact. The nouns themselves must then be as near as synonyms usually are.
        """
        own = self.features
        is_tight = own.get("nouns") == 2 and own["tightness"] == 1
        return is_tight and own["overlap"] < 0.5 and own["word_cosine"] < _TYPICAL_SYNONYM

    def chance(self, judge: Judge) -> float:
        if self.is_other_subject:
            return 0
        return chance_of(
            judge.replaced if self.asked and self.stored else judge.unpaired, self.features
        )

    @property
    def conflict(self) -> Conflict:
        if self.asked and self.stored:
            return contrast("word", self.asked.written, self.stored.written)
        side, span = ("query", self.asked) if self.asked else ("entry", self.stored)
        return Conflict("word", f"only the {side} says {quoted(span.written if span else '')}")


def are_near_twins(pair: Alignment) -> bool:
    """Others differ in so much that their score alone must say whether they mean the same."""
    return pair.differs_by(_MOST_WORDS) and (
        pair.is_bilingual or max(map(len, pair.spans)) <= _MOST_SPANS
    )


def differences_of(
    pair: Alignment,
    cosine: float,
    word_cosine: Callable[[str, str], float],
    vagueness: Callable[[str], float],
) -> list[Difference]:
    """Given the two texts' standard cosine, and what the encoder says of their spans."""
    ours, theirs = map(list, pair.spans)
    shared = len(pair.query.content) - len(pair.extra)
    common = {
        "bias": 1,
        "cosine": cosine,
        "tightness": _tightness(pair),
        "shared": math.log1p(max(shared, 0)),
        "others": len(ours) + len(theirs) > 1 + bool(ours and theirs),
        "chinese": has_han(pair.query.phrasing.text) and not pair.is_bilingual,
        "bilingual": pair.is_bilingual,
    }
    cosines = {
        (a.written, b.written): word_cosine(a.written, b.written) for a in ours for b in theirs
    }
    found = []
    while ours and theirs:
        a, b = max(
            itertools.product(ours, theirs), key=lambda own: cosines[own[0].written, own[1].written]
        )
        found.append(Difference(a, b, common | _replaced(a, b, cosines[a.written, b.written])))
        ours.remove(a)
        theirs.remove(b)
    if pair.is_bilingual:
        return found  # a translation adds and drops words
    if len(pair.phrasings) > 1 and common["tightness"] < 1:  # as variants do, though not names
        ours, theirs = [own for own in ours if not pair.query.names.isdisjoint(own.words)], []
    found += [Difference(own, None, common | _unpaired(own, True, vagueness)) for own in ours]
    return found + [
        Difference(None, own, common | _unpaired(own, False, vagueness)) for own in theirs
    ]


def _tightness(pair: Alignment) -> float:
    """1 if the two are word for word the same, apart from their spans."""

    def rest(text: Text, spans: list[Span]) -> list[str]:
        return [
            w
            for at, w in enumerate(text.sequence)
            if not any(s.start <= at < s.stop for s in spans)
        ]

    ours, theirs = pair.spans
    return Indel.normalized_similarity(rest(pair.query, ours), rest(pair.closest, theirs)) ** 2


def _replaced(a: Span, b: Span, cosine: float) -> dict[str, float]:
    rarities, overlap = sorted(map(_rarity, (a, b))), fuzz.ratio(a.written, b.written) / 100
    short, long = sorted((a.written, b.written), key=len)
    names, is_chinese = _is_name(a) + _is_name(b), has_han(short) and has_han(long)
    return {
        "word_cosine": cosine,
        "very_near": max(cosine - 0.6, 0),
        "rarity": rarities[1],
        "both_rare": rarities[0],
        "names": names,
        "nouns": _is_noun(a) + _is_noun(b),
        "overlap": overlap,
        "rare_overlap": overlap * rarities[0],
        "begins": long.startswith(short),
        "ends": long.endswith(short),
        "same_sound": is_chinese and not names and not {*sounds(short)}.isdisjoint(sounds(long)),
        "same_place": sum(x == y for x, y in zip(a.neighbours, b.neighbours, strict=True)),
        "length": abs(len(a.words) - len(b.words)),
    }


def _unpaired(span: Span, is_asked: bool, vagueness: Callable[[str], float]) -> dict[str, float]:
    (before, after), tag = span.neighbours, chinese_tag(span.written)
    return {
        "is_asked": is_asked,
        "vagueness": vagueness(span.written),
        "rarity": _rarity(span),
        "names": _is_name(span),
        "nouns": _is_noun(span),
        "adverb": span.written.endswith("ly") or tag[:1] == "d",
        "verb": tag[:1] == "v",
        "adjective": tag[:1] == "a",
        "condition": before in PREPOSITIONS or span.words[0] in PREPOSITIONS,
        "before_word": after in span.text.content,
        "after_word": before in span.text.content,
        "length": min(len(span.words), 3),
    }


def _rarity(span: Span) -> float:
    """From 0, for a word of every other sentence, to 1 for one that the tables lack."""
    words = map(span.text.written, span.words)
    # The segmenter also makes up words, from characters that may each be common.
    parts = (part for w in words for part in (w if has_han(w) and not dictionary_count(w) else [w]))
    return max(map(general_idf, parts)) / general_idf("")


def _is_name(span: Span) -> bool:
    """Or a code, or a number."""
    return any(
        word in span.text.names
        or word == DETAIL
        or (word.isascii() and (len(word) == 1 or not word.isalpha()))
        or chinese_tag(word)[:2] in _NAME_TAGS
        for word in span.words
    )


def _is_noun(span: Span) -> bool:
    return not {*span.words}.isdisjoint(subjects(span.text.phrasing))
