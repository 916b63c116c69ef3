"""Feedback, as an index holds it.

A text that an entry is right for becomes one more row of that entry, which no reply ever shows.
Texts that an entry, or every entry, is wrong for are the collection's *negatives*.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from samesay.types import Feedback, Verdict
from samesay_methods.fusion import Vectors
from samesay_methods.glossary import Glossary, Phrasing
from samesay_methods.normalise import has_han
from samesay_methods.verifying.alignment import Alignment, text_of
from samesay_methods.verifying.conflicts import find_conflict
from samesay_methods.verifying.details import question_key
from samesay_search.index.columns import Strings
from samesay_search.index.postings import EMPTY_RUN, Run, run_of
from samesay_search.index.top_k import Mask
from samesay_search.index.vectors import Levels, quantised
from samesay_search.records import PreparedEntry

MOST_LABEL_ROWS = 100
"""Of one entry. Its older labels hold only for their own texts."""

Encode = Callable[[Sequence[str]], Vectors]


def label_term(verdict: Verdict, text: str) -> str:
    """Finds the labels on this very text. No text holds a NUL."""
    return f"{verdict}\0{question_key(text)}"


class LabelRows(NamedTuple):
    """What an entry's labels add to it."""

    terms: list[str]  # for its first row
    texts: list[str]
    phrasings: list[Phrasing]
    vectors: Vectors


NO_LABEL_ROWS = LabelRows([], [], [], np.empty((0, 1), np.float32))


class Labeller(NamedTuple):
    """Labels are stored as bare text, so they follow any change of glossary or encoder."""

    by_entry: dict[str, list[Feedback]]
    glossary: Glossary
    encode: Encode

    def rows_of(self, item: PreparedEntry) -> LabelRows:
        if not (labels := self.by_entry.get(item.entry.id)):
            return NO_LABEL_ROWS
        wordings = zip((item.entry.text, *item.entry.variants), item.phrasings, strict=True)
        own = [text_of(written, phrasing, self.glossary) for written, phrasing in wordings]
        known, kept = set(item.phrasings), {}
        for text in [label.text for label in labels if label.verdict == "right"][-MOST_LABEL_ROWS:]:
            phrasing = self.glossary.read(text)
            pair = Alignment(text_of(text, phrasing, self.glossary), own[0], own)
            # One that contradicts its entry would carry that contradiction over to similar texts.
            if phrasing not in known and not find_conflict(pair):
                kept[phrasing] = text
        vectors = self.encode([phrasing.text for phrasing in kept])
        terms = [label_term(label.verdict, label.text) for label in labels]
        return LabelRows(terms, list(kept.values()), list(kept), vectors)


class Negatives(NamedTuple):
    """All of a collection's. A segment whose `is_new` is empty keeps those before it."""

    is_new: Mask
    labels: Strings  # each one's text, and its entry's id or ""
    unanswerable: Run  # from the term of a "none" label to its number
    is_chinese: Mask
    levels: Levels
    scales: Vectors

    @classmethod
    def of(cls, labels: Sequence[Feedback], labeller: Labeller, old: Negatives) -> Negatives:
        """Only the texts that `old` lacks are encoded."""
        places = {old.label(number)[0]: number for number in range(old.labels.size)}
        new = list(dict.fromkeys(label.text for label in labels if label.text not in places))
        levels, scales = old.levels, old.scales
        if new:
            places |= {text: number for number, text in enumerate(new, len(levels))}
            more = quantised(labeller.encode([labeller.glossary.read(text).text for text in new]))
            levels = np.concatenate((levels.reshape(-1, more[0].shape[1]), more[0]))
            scales = np.concatenate((scales, more[1]))
        order = np.array([places[label.text] for label in labels], np.int64)
        return cls(
            np.ones(1, np.bool_),
            Strings.of([orjson.dumps((label.text, label.entry_id)) for label in labels]),
            run_of([[] if own.entry_id else [label_term("none", own.text)] for own in labels]),
            np.array([has_han(label.text) for label in labels], np.bool_),
            levels[order],
            scales[order],
        )

    def label(self, number: int) -> tuple[str, str]:
        text, entry_id = orjson.loads(self.labels.at(number))
        return text, entry_id


NO_NEGATIVES = Negatives(
    np.empty(0, np.bool_),
    Strings.of([]),
    EMPTY_RUN,
    np.empty(0, np.bool_),
    *quantised(np.empty((0, 1), np.float32)),
)


def latest(negatives: Sequence[Negatives]) -> Negatives:
    return next((own for own in reversed(negatives) if len(own.is_new)), NO_NEGATIVES)
