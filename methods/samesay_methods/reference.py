"""What an encoder's vectors of the reference texts say of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from samesay_methods.cosine_scale import STANDARD, CosineScale
from samesay_methods.fusion import Vectors
from samesay_methods.reference_texts import ReferenceTexts, reference_texts

type Languages = tuple[bool, bool]
"""Whether each of two texts is Chinese."""

_LANGUAGES = [(False, False), (False, True), (True, False), (True, True)]
_NEAREST = 3
_SENTENCE_DEVIATIONS, _WORD_DEVIATIONS = 5, 2


@dataclass(frozen=True)
class Reference:
    query_scales: dict[Languages, CosineScale]  # of a query with a stored text
    stored_scales: dict[Languages, CosineScale]  # of two stored texts
    word_scales: dict[Languages, CosineScale]  # here "unrelated" is another of a kind
    stored: list[ReferenceTexts[Vectors]]
    is_applied: bool = True

    @classmethod
    def of(cls, as_queries: Vectors, as_documents: Vectors) -> Self:
        """From the vectors of `every_reference_text`, which differ if the encoder has prefixes."""
        queries, stored = _by_language(as_queries), _by_language(as_documents)
        return cls(
            {(a, b): _scale(queries[a], stored[b]) for a, b in _LANGUAGES},
            {(a, b): _scale(stored[a], stored[b]) for a, b in _LANGUAGES},
            {(a, b): _word_scale(queries[a], queries[b]) for a, b in _LANGUAGES},
            stored,
        )

    def query_scale(self, query: bool, stored: bool) -> CosineScale:
        return self.query_scales[query, stored] if self.is_applied else STANDARD

    def stored_scale(self, first: bool, second: bool) -> CosineScale:
        return self.stored_scales[first, second] if self.is_applied else STANDARD

    def background(self, query: Vectors, is_chinese: bool) -> float:
        """A query's standard cosine with the nearest few of questions that it can't mean."""
        return self._with_nearest(query, self.stored[is_chinese].rewordings, is_chinese)

    def brevity(self, query: Vectors, is_chinese: bool) -> float:
        """The same with lone words, since an encoder puts all short texts near each other."""
        return self._with_nearest(query, self.stored[is_chinese].other_words, is_chinese)

    def vagueness(self, word: Vectors, is_chinese: bool) -> float:
        """How much nearer it is to words that add little than to ordinary ones."""
        vague = self._with_nearest(word, self.stored[is_chinese].vague_words, is_chinese)
        return vague - self.brevity(word, is_chinese)

    def small_talk(self, vector: Vectors, is_chinese: bool, is_query: bool) -> float:
        """A text's standard cosine with the nearest greeting, thanks or other small talk."""
        scale = (self.query_scales if is_query else self.stored_scales)[is_chinese, is_chinese]
        return scale.standard(max((self.stored[is_chinese].small_talk @ vector).tolist()))

    def _with_nearest(self, query: Vectors, texts: Vectors, is_chinese: bool) -> float:
        nearest = sorted((texts @ query).tolist())[-_NEAREST:]
        return self.query_scales[is_chinese, is_chinese].standard(sum(nearest) / _NEAREST)


UNMEASURED = Reference({}, {}, {}, [], is_applied=False)


def _by_language(vectors: Vectors) -> list[ReferenceTexts[Vectors]]:
    sizes = [len(column) for language in reference_texts() for column in language]
    columns = np.split(vectors, np.cumsum(sizes)[:-1])
    return [
        ReferenceTexts(*columns[: len(sizes) // 2]),
        ReferenceTexts(*columns[len(sizes) // 2 :]),
    ]


def _word_scale(first: ReferenceTexts[Vectors], second: ReferenceTexts[Vectors]) -> CosineScale:
    others, synonyms = (
        np.vecdot(first.words, own) for own in (second.other_words, second.synonyms)
    )
    same = float(np.vecdot(first.words, second.words).mean())
    return CosineScale.measured(others, synonyms, same, _WORD_DEVIATIONS)


def _scale(first: ReferenceTexts[Vectors], second: ReferenceTexts[Vectors]) -> CosineScale:
    cosines = np.stack(
        (first.rewordings @ second.questions.T, first.questions @ second.rewordings.T)
    )
    are_pairs = np.eye(len(first.questions), dtype=np.bool_)
    same = float(np.vecdot(first.questions, second.questions).mean())
    return CosineScale.measured(
        cosines[:, ~are_pairs], cosines[:, are_pairs], same, _SENTENCE_DEVIATIONS
    )
