"""The last step before a match: each difference from a near twin must be shown to be harmless."""

from collections.abc import Sequence
from typing import NamedTuple

from samesay_methods.normalise import has_han
from samesay_methods.reference import Reference
from samesay_methods.verifying.alignment import Alignment
from samesay_methods.verifying.conflicts import Conflict
from samesay_methods.verifying.judge import Difference, Judge, are_near_twins, differences_of
from samesay_search.matching.comparing import lone_replacement
from samesay_search.matching.defaults import judge
from samesay_search.matching.ranking import Ranking
from samesay_search.model import Model

_LONG_SHARED_WORDS = 20


class Case(NamedTuple):
    pair: Alignment
    cosine: float  # standard
    reference: Reference


class Claim(NamedTuple):
    """That a row says the same as a ranking's query, with which it has no exact conflict."""

    ranking: Ranking
    row: int
    is_truncated: bool = False


def verified(claims: Sequence[Claim], encoder: Model) -> list[Conflict | None]:
    verdicts, cases = [], {}
    for place, (ranking, row, is_truncated) in enumerate(claims):
        view, pair, vector = ranking.view, ranking.alignment(row), ranking.candidates.vector
        conflict = hidden_difference(pair, is_truncated)
        if vector is None:
            conflict = conflict or lone_replacement(pair)
        elif not conflict and any(pair.spans):
            cosine = view.cosine_with(ranking.query.text, vector, row)
            cases[place] = Case(pair, cosine, view.reference)
        verdicts.append(conflict)
    for place, conflict in zip(cases, judged([*cases.values()], encoder, judge()), strict=True):
        verdicts[place] = conflict
    return verdicts


def differences(cases: Sequence[Case], encoder: Model) -> list[list[Difference]]:
    """One run of the encoder reads all the spans."""
    spans = list({span.written: 0 for case in cases for side in case.pair.spans for span in side})
    vectors = dict(zip(spans, encoder.embed(spans, "query").values, strict=True))

    def of(case: Case) -> list[Difference]:
        def word_cosine(a: str, b: str) -> float:
            scale = case.reference.word_scales[has_han(a), has_han(b)]
            return scale.standard(float(vectors[a] @ vectors[b]))

        def vagueness(span: str) -> float:
            return case.reference.vagueness(vectors[span], has_han(span))

        return differences_of(case.pair, case.cosine, word_cosine, vagueness)

    return list(map(of, cases))


def judged(cases: Sequence[Case], encoder: Model, judge: Judge) -> list[Conflict | None]:
    """For each case, the difference that is likeliest to matter, if they are not all harmless."""
    places = [place for place, case in enumerate(cases) if are_near_twins(case.pair)]
    verdicts: list[Conflict | None] = [None] * len(cases)
    for place, found in zip(places, differences([cases[n] for n in places], encoder), strict=True):
        chances = [difference.chance(judge) for difference in found]
        if not judge.accepts(chances):
            verdicts[place] = found[chances.index(min(chances))].conflict
    return verdicts


def hidden_difference(pair: Alignment, is_truncated: bool) -> Conflict | None:
    """A long shared part fills a vector and hides the rest, as a model's limit on length does.

    So such texts must not differ in any word that means something, however few those are.
    """
    ours, theirs = pair.query.sequence, pair.closest.sequence
    if not is_truncated and _runs(ours).isdisjoint(_runs(theirs)):
        return None
    asked, stored = (own[0] if own else None for own in pair.spans)
    return Difference(asked, stored, {}).conflict if asked or stored else None


def _runs(words: tuple[str, ...]) -> set[tuple[str, ...]]:
    return {
        words[at : at + _LONG_SHARED_WORDS] for at in range(len(words) - _LONG_SHARED_WORDS + 1)
    }
