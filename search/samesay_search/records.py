"""The plain values that pass between the store, the front process and the workers."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel

from samesay.types import Entry, Feedback, Figures
from samesay_methods.calibration import DEFAULT_PRECISION, Calibration
from samesay_methods.fusion import Fusion
from samesay_methods.glossary import Glossary, Phrasing
from samesay_methods.whitening import Whitening

STORED_VECTOR = np.dtype("<f2")

glossary_of = functools.lru_cache(maxsize=64)(Glossary)


class ModelRef(BaseModel, frozen=True):
    name: str
    fingerprint: str


class Weights(BaseModel, frozen=True):
    """All that is fitted for one Match method. None of it refers to a particular entry."""

    fusion: Fusion
    calibration: Calibration
    whitening: Whitening | None = None
    answers: dict[str, float] = {}  # for the log-odds of a hit that is found by its answer
    is_standardised: bool = False  # or else it was fitted on raw cosines, and is given those


class Tuning(BaseModel, frozen=True):
    weights: Weights
    figures: Figures  # on held-out examples, when it was fitted
    seen: str  # base64 of a 4-byte digest of each example that it learned from
    others: dict[str, Weights] = {}  # by method, for those that run the collection's own models


class Switch(BaseModel, frozen=True):
    """The models that a collection is moving to."""

    encoder: ModelRef
    pair_model: ModelRef | None = None
    error: str = ""  # why it stopped


class CollectionSettings(BaseModel, frozen=True):
    language: str
    encoder: ModelRef
    pair_model: ModelRef | None = None
    precision: float = DEFAULT_PRECISION
    terms: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    stop_words: tuple[str, ...] = ()
    search_answers: bool = True
    log_queries: bool = False
    tuning: Tuning | None = None
    switch: Switch | None = None
    libraries: str = ""  # the versions that read every stored entry; empty if unknown or mixed

    def changed(self, values: Mapping[str, Any]) -> CollectionSettings:
        """A value of None goes back to its default."""
        fields = {**dict(self), **values}
        return CollectionSettings(**{key: v for key, v in fields.items() if v is not None})

    def weights(self, method: str) -> Weights | None:
        """What tuning has fitted for a method."""
        if self.tuning is None:
            return None
        return self.tuning.weights if method == "auto" else self.tuning.others.get(method)

    def glossary(self) -> Glossary:
        return glossary_of(self.terms, self.synonyms, self.stop_words)

    def reads_like(self, other: CollectionSettings) -> bool:
        """Whether entries prepared under these settings are valid under the others."""
        fields = ("encoder", "terms", "synonyms", "stop_words", "libraries")
        return all(getattr(self, field) == getattr(other, field) for field in fields)


@dataclass(frozen=True, slots=True)
class Head:
    """A collection at one revision."""

    name: str
    revision: int
    token: str  # drawn by each commit, since a restored database reuses revision numbers
    base_revision: int  # changes from before this one are no longer kept
    entry_count: int
    settings: CollectionSettings
    feedback_count: int = 0
    negatives_revision: int = 0  # the last that changed a "wrong" or "none" label


class LabelChanges(NamedTuple):
    """The feedback that goes with some changes."""

    by_entry: dict[str, list[Feedback]]  # of the entries that were written
    negatives: list[Feedback] | None  # all of them, or None if they are as they were


NO_LABEL_CHANGES = LabelChanges({}, None)

StoredRow = tuple[int, str, str, str, bytes]
"""An entry as the database has it: its key and id, its content and phrasings in JSON, its vectors.

A key names one version of an entry, and keys rise with time.
"""


@dataclass(frozen=True, slots=True)
class PreparedEntry:
    """An entry with a phrasing and a vector for its text and for each variant, in that order."""

    entry: Entry
    phrasings: list[Phrasing]
    vectors: NDArray[np.float16]

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> Self:
        """From the columns of a `StoredRow`."""
        _, entry_id, content, written, packed = row
        phrasings = [Phrasing(text, tuple(words)) for text, words in orjson.loads(written)]
        vectors = np.frombuffer(packed, STORED_VECTOR).reshape(len(phrasings), -1)
        return cls(Entry(entry_id, **orjson.loads(content)), phrasings, vectors)


class Misread(NamedTuple):
    """The entries that read otherwise under new settings, of those up to `newest_key`."""

    entries: list[Entry]
    keys: list[int]
    newest_key: int


class ScoredPair(NamedTuple):
    score: float
    sort_key: float
    truncated: bool
    word_pairs: Sequence[tuple[Any, ...]] = ()  # two words that SSF matched, and their similarity
    tokens: int = 0  # that a model read
