"""The plain values that calls take and return."""

from dataclasses import dataclass, field
from typing import Any, Literal

Decision = Literal["match", "unsure", "none"]


@dataclass(frozen=True, slots=True)
class Entry:
    """A stored question. `upsert` also takes a dict with these keys."""

    id: str
    text: str
    variants: list[str] = field(default_factory=list)
    answer: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)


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


@dataclass(frozen=True, slots=True)
class PairScore:
    score: float
    truncated: bool


@dataclass(frozen=True, slots=True)
class Ranked:
    index: int
    text: str
    score: float
    truncated: bool


@dataclass(frozen=True, slots=True)
class CollectionInfo:
    name: str
    language: str
    encoder: str
    pair_model: str
    entry_count: int
    revision: int


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    loaded: bool
    kind: str = ""
    precision: str = ""
    fingerprint: str = ""
    max_tokens: int = 0
