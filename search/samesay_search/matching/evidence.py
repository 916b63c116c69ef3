"""Gathers the evidence on whether a ranking's first candidate is right."""

import math

from samesay_methods.calibration import Evidence
from samesay_methods.grammar import asked_for
from samesay_methods.logistic import softmax
from samesay_methods.normalise import has_han
from samesay_methods.sameness import share_by_rarity
from samesay_methods.word_lists import EMPTY_WORDS, STOP_WORDS
from samesay_search.matching.ranking import Ranking

_BARE_GRAMMAR_COSINE = 0.8
_LONGEST_LEAD = 8.0
_DENSEST_CROWD = 0.6


def evidence_of(ranking: Ranking) -> dict[str, float]:
    view, candidates, conflict = ranking.view, ranking.candidates, ranking.conflict(0)
    first, *twins = ranking.rows[: ranking.twins]
    signals = candidates.signals[:, ranking.numbers[0]].tolist()
    evidence: dict[str, float] = dict(zip(candidates.names, signals, strict=True))
    evidence |= _word_evidence(ranking, evidence.get("cosine"))
    shares = softmax([*ranking.logits[: ranking.twins], *ranking.rival_logits()])
    rivals = sum(shares[ranking.twins :])
    magnitude = math.log10(max(view.head.entry_count, 1))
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
        "contradicted": conflict is not None and not conflict.may_be_synonym,
        "other_subject": conflict is not None and conflict.may_be_synonym,
        "phrasings_by_crowding": phrasings * crowd,
        "density": max(magnitude + phrasings - 1, 0) * min(crowd, _DENSEST_CROWD),
    }


def why_unreadable(ranking: Ranking, evidence: Evidence) -> str:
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


def _word_evidence(ranking: Ranking, cosine: float | None) -> dict[str, float]:
    """The weightiest words that the query and the first entry don't share."""
    view, query, row = ranking.view, ranking.query, ranking.rows[0]
    closest, siblings = view.phrasings[row], view.siblings(row, ranking.allowed)
    evidence = {
        "phrasings": math.log10(min(len(siblings), 10)),
        "other_question": asked_for(query.words) != asked_for(closest.words),
    }
    if cosine is not None and has_han(closest.text) != has_han(query.text):
        return evidence | dict.fromkeys(("unmet", "unasked"), 1 - cosine)
    asked, stored = set(query.words) - EMPTY_WORDS, set(closest.words) - EMPTY_WORDS
    unmet = asked.difference(*(phrasing.words for phrasing in siblings))
    return evidence | {
        "unmet": share_by_rarity(unmet, asked, view.words.idf),
        "unasked": share_by_rarity(stored - asked, stored, view.words.idf),
    }
