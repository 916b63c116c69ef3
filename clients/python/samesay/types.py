"""The plain values that calls take and return."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

Decision = Literal["match", "unsure", "none"]
Verdict = Literal["right", "wrong", "none"]


@dataclass(frozen=True, slots=True)
class Entry:
    """A stored question. `upsert` also takes a dict with these keys."""

    id: str
    text: str
    variants: list[str] = field(default_factory=list)
    answer: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def etag(self) -> str:
        """Of an entry that was read: a digest of its content, for a later write's `if_match`."""
        content = self.id, self.text, self.variants, self.answer, self.metadata
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Hit:
    """An entry that was found. `score` is how likely it is to be right, from 0 to 1."""

    id: str
    text: str
    answer: str
    metadata: dict[str, Any]
    score: float
    raw_score: float
    phrasing: str
    reasons: list[str]


@dataclass(frozen=True, slots=True)
class Result:
    """`hits` holds the best candidates whatever the decision."""

    decision: Decision
    hits: list[Hit]
    truncated: bool
    revision: int
    note: str = ""  # says so if the filter left no entry, and names a key that no entry has


@dataclass(frozen=True, slots=True)
class WordPair:
    """Two words that SSF matched."""

    a: str
    b: str
    similarity: float


@dataclass(frozen=True, slots=True)
class PairScore:
    score: float
    truncated: bool
    word_pairs: list[WordPair]


@dataclass(frozen=True, slots=True)
class Ranked:
    """For a sentence, `text` is `document[start:end]`."""

    index: int
    text: str
    score: float
    truncated: bool
    word_pairs: list[WordPair]
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class CacheStats:
    kind: str
    memory_hits: int
    redis_hits: int
    joined: int
    misses: int


@dataclass(frozen=True, slots=True)
class SwitchInfo:
    """A move to other models. `done` entries have their new vectors. With `error`, it stopped."""

    encoder: str
    pair_model: str
    done: int
    error: str


@dataclass(frozen=True, slots=True)
class CollectionInfo:
    name: str
    language: str
    encoder: str
    pair_model: str
    entry_count: int
    revision: int
    precision: float
    terms: list[str]
    synonyms: list[list[str]]
    stop_words: list[str]
    tuned: bool
    switch: SwitchInfo | None
    search_answers: bool = True
    log_queries: bool = False
    feedback_count: int = 0


@dataclass(frozen=True, slots=True)
class LabelledQuery:
    """`relevant` holds the ids of the right entries, and is empty if none is right."""

    text: str
    relevant: list[str]


class LabelledPair(NamedTuple):
    """`label` is 1 if the texts say the same and 0 if not, or else a grade."""

    a: str
    b: str
    label: float


@dataclass(frozen=True, slots=True)
class Figures:
    """How `auto` did on examples that it had not learned from. Each is from 0 to 1."""

    p_at_1: float
    precision: float
    coverage: float
    calibration_error: float
    log_loss: float


@dataclass(frozen=True, slots=True)
class TuneReport:
    """`before` and `after` are None if there was too little to learn from."""

    adopted: bool
    note: str
    examples: int
    before: Figures | None
    after: Figures | None
    revision: int


@dataclass(frozen=True, slots=True)
class DuplicateGroup:
    """Entries that say the same. `score` is that of the weakest link that joined them."""

    ids: list[str]
    texts: list[str]
    score: float


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    loaded: bool
    kind: str = ""
    precision: str = ""
    fingerprint: str = ""
    max_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Feedback:
    """A label: that an entry is right or wrong for a text, or that none answers it."""

    text: str
    verdict: Verdict
    entry_id: str = ""  # empty for "none"
    id: str = ""  # the server gives it, and `undo_feedback` takes it
    create_time: datetime | None = None


@dataclass(frozen=True, slots=True)
class UnansweredGroup:
    """Logged queries that mean the same, and that got no match. `count` is how often they came."""

    text: str
    count: int
    examples: list[str]
    hits: list[Hit]


@dataclass(frozen=True, slots=True)
class DayUsage:
    """How the logged queries of one day, in UTC, were decided."""

    day: date
    match: int
    unsure: int
    none: int

    @property
    def share_answered(self) -> float:
        return self.match / (self.match + self.unsure + self.none)


@dataclass(frozen=True, slots=True)
class EntryUsage:
    """How many logged queries an entry was the match for."""

    id: str
    text: str
    count: int


@dataclass(frozen=True, slots=True)
class Usage:
    days: list[DayUsage]  # the oldest first
    entries: list[EntryUsage]  # the most used first
