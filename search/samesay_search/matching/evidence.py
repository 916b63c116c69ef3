"""Gathers the evidence on whether a ranking's first candidate is right."""

import math

import numpy as np

from samesay_methods.calibration import Evidence
from samesay_methods.fusion import Vectors
from samesay_methods.logistic import softmax
from samesay_methods.normalise import has_han
from samesay_methods.sameness import share_by_rarity
from samesay_methods.segment import stems_and_pairs
from samesay_methods.verifying.grammar import asked_for
from samesay_methods.word_lists import EMPTY_WORDS, STOP_WORDS
from samesay_search.index.view import View
from samesay_search.matching.ranking import Ranking

_SMALL_TALK = "the query is small talk, and this entry is not"
_LONGEST_LEAD = 8.0
_DENSEST_CROWD = 0.6
_LONE_ENTRY = 0.9
_BRIEF_ANSWER = 25  # terms
# These are standard cosines.
_BARE_GRAMMAR_COSINE = 0.8
_WEAK_COSINE = 0.5
_SMALL_TALK_ENTRY, _SURELY_SMALL_TALK, _SMALL_TALK_LEAD = 0.7, 0.85, 0.2
_PACKED_COSINES = 0.2, 0.5  # of the fifth nearest entry
_SUPPORTED_COSINES = 0.35, 0.6


def evidence_of(ranking: Ranking) -> dict[str, float]:
    view, candidates, conflict = ranking.view, ranking.candidates, ranking.conflict(0)
    first, *twins = ranking.rows[: ranking.twins]
    signals = candidates.signals[:, ranking.numbers[0]].tolist()
    evidence: dict[str, float] = dict(zip(candidates.names, signals, strict=True))
    evidence |= _word_evidence(ranking, evidence.get("cosine"))
    evidence |= _rival_evidence(ranking) | _vector_evidence(ranking, evidence)
    shares = softmax([*ranking.logits[: ranking.twins], *ranking.rival_logits()])
    rivals = sum(shares[ranking.twins :])
    # Weights that were tuned on raw cosines also count the entries that a filter leaves out.
    searched = ranking.allowed if view.reference.is_applied else view.live
    magnitude = math.log10(max(view.entry_count(searched), 1))
    size = max(magnitude - 2, 0)  # in tenfold steps past 100 entries
    crowd, phrasings = math.sqrt(candidates.crowding), evidence["phrasings"]
    return evidence | {
        "bias": 1,
        "unreadable": bool(why_unreadable(ranking, evidence)),
        "odds": min(math.log(max(1 - rivals, 1e-9) / max(rivals, 1e-9)), _LONGEST_LEAD),
        "share": 1 - rivals,
        "size": size,
        # Among thousands of entries, those that only seem twins are often meant to differ.
        "near_twin_by_size": size * any(not ranking.are_copies(first, twin) for twin in twins),
        "contradicted": conflict is not None,
        "phrasings_by_crowding": phrasings * crowd,
        "density": max(magnitude + phrasings - 1, 0) * min(crowd, _DENSEST_CROWD),
    }


def why_unreadable(ranking: Ranking, evidence: Evidence) -> str:
    """Encoders give alike vectors to all that they can't read, and to all that says little."""
    query = ranking.query
    if not query.words:
        return "the query has no words"
    if "cosine" not in evidence:
        return _SMALL_TALK * bool(EMPTY_WORDS.issuperset(query.words) and evidence["unasked"])
    if STOP_WORDS.issuperset(query.words) and evidence["cosine"] < _BARE_GRAMMAR_COSINE:
        return "the query has only stop words"
    settings = ranking.view.head.settings
    if settings.language == "en" and has_han(query.text) and evidence["unmet"] > 0:
        return 'the collection\'s language is "en", and the query has Chinese'
    if evidence["small_talk"] > _SMALL_TALK_LEAD:
        return _SMALL_TALK
    return ""


def _word_evidence(ranking: Ranking, cosine: float | None) -> dict[str, float]:
    """The weightiest words that the query and the first entry don't share."""
    view, query, row = ranking.view, ranking.query, ranking.rows[0]
    closest, siblings = view.phrasings[row], view.siblings(row, ranking.allowed)
    evidence = {
        "phrasings": math.log10(min(len(siblings), 10)),
        "other_question": asked_for(query.words) != asked_for(closest.words),
        "has_answer": bool(view.entry(row).answer),
        "in_answer": 0,
    }
    if cosine is not None and has_han(closest.text) != has_han(query.text):
        return evidence | dict.fromkeys(("unmet", "unasked"), 1 - cosine)
    asked, stored = set(query.words) - EMPTY_WORDS, set(closest.words) - EMPTY_WORDS
    unmet = asked.difference(*(phrasing.words for phrasing in siblings))
    # An answer can support a question that is near the query, but can't make a match alone.
    nearness = _between(cosine or 0, *_SUPPORTED_COSINES)
    return evidence | {
        "unmet": share_by_rarity(unmet, asked, view.words.idf),
        "unasked": share_by_rarity(stored - asked, stored, view.words.idf),
        "in_answer": nearness and nearness * _share_in_answer(view, row, unmet, asked),
    }


def _share_in_answer(view: View, row: int, unmet: set[str], asked: set[str]) -> float:
    """A long answer holds many words by chance, so it counts for less."""
    first_row = view.starts.item(view.slots.item(row))
    if not (unmet and (length := view.answers.lengths.item(first_row))):
        return 0
    terms = {word: stems_and_pairs(word) if has_han(word) else [word] for word in unmet}
    every = [term for own in terms.values() for term in own]
    _, holds = view.answers.query(every).measure(np.array([first_row]))
    held = {term for term, is_held in zip(every, holds[0].tolist(), strict=True) if is_held}
    words = {word for word in unmet if held.issuperset(terms[word])}
    brevity = math.pow(min(_BRIEF_ANSWER / length, 1), 0.75)
    return brevity * share_by_rarity(words, asked, view.words.idf)


def _rival_evidence(ranking: Ranking) -> dict[str, float]:
    """The most that any rival has of a signal."""
    candidates, rivals = ranking.candidates, ranking.numbers[ranking.twins :]
    if "word_coverage" not in candidates.names:
        return {}
    return {
        f"rival_{name}": max(candidates.signal(name)[rivals].tolist(), default=0)
        for name in ("word_coverage", "reconstruction")
    }


def _vector_evidence(ranking: Ranking, evidence: Evidence) -> dict[str, float]:
    """How near the first entry is, beside other entries and beside texts that are no entry."""
    view, vector, nearness = ranking.view, ranking.candidates.vector, ranking.candidates.nearness
    if vector is None:
        return {}
    background = view.reference.background(vector, has_han(ranking.query.text))
    second, fifth = (max((background, *nearness[place : place + 1])) for place in (1, 4))
    packed = _between(fifth, *_PACKED_COSINES)
    return {
        "second_cosine": second,
        "weakness": max(_WEAK_COSINE - evidence.get("centroid", evidence["cosine"]), 0),
        "small_talk": _small_talk(ranking, vector, evidence),
        "neighbours": _neighbours(packed, evidence, view.entry_count(ranking.allowed)),
    }


def _neighbours(packed: float, evidence: Evidence, entry_count: float) -> float:
    """From 0 to 1: how easily a query that is meant for another entry could pass for this one.

    Variants and an answer show where an entry's meaning ends. With neither, it is easy in any
    collection of a hundred entries. It is also easy where there are too few to compete.
    """
    count = max(entry_count, 1)
    if evidence["phrasings"] or evidence["has_answer"]:
        packed *= (1 - evidence["phrasings"] / 2) * (1 - evidence["has_answer"] / 2)
    else:
        packed = max(packed, _between(math.log10(count), 1, 2))
    return max(packed, _LONE_ENTRY / count)


def _between(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


def _small_talk(ranking: Ranking, vector: Vectors, evidence: Evidence) -> float:
    """How much nearer the query is to small talk than to lone words, and to the first entry.

    It is 0 if that entry is small talk itself, or if the query may be a keyword that it holds.
    """
    view, row, is_chinese = ranking.view, ranking.rows[0], has_han(ranking.query.text)
    reference, is_own_chinese = view.reference, view.is_chinese.item(row)
    talk = reference.small_talk(vector, is_chinese, is_query=True)
    is_keyword = not (evidence["unmet"] or EMPTY_WORDS.issuperset(ranking.query.words))
    if talk < (_SURELY_SMALL_TALK if is_keyword else _WEAK_COSINE):
        return 0
    own = view.vectors.vectors(np.array([row]))[0]
    if reference.small_talk(own, is_own_chinese, is_query=False) > _SMALL_TALK_ENTRY:
        return 0
    cosine = reference.query_scales[is_chinese, is_own_chinese].standard(float(own @ vector))
    return max(talk - max(cosine, reference.brevity(vector, is_chinese)), 0)
