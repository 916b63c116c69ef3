"""What the store keeps, as the rest of the server sees it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from samesay.types import Entry


class ModelRef(BaseModel, frozen=True):
    name: str
    fingerprint: str


class CollectionSettings(BaseModel, frozen=True):
    language: str
    encoder: ModelRef
    pair_model: ModelRef | None = None


@dataclass(frozen=True, slots=True)
class Head:
    """A collection at one revision."""

    name: str
    revision: int
    token: str  # drawn by each commit, since a restored database reuses revision numbers
    base_revision: int  # changes from before this one are no longer kept
    entry_count: int
    settings: CollectionSettings


class Phrasing(NamedTuple):
    """A normalised text and its words."""

    text: str
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PreparedEntry:
    """An entry with a phrasing and a vector for its text and for each variant, in that order."""

    entry: Entry
    phrasings: list[Phrasing]
    vectors: NDArray[np.float16]


@dataclass(frozen=True, slots=True)
class Changes:
    """What brings a view up to `head`. Keys name versions of entries, and rise with time."""

    head: Head
    from_scratch: bool
    added: dict[int, PreparedEntry]
    removed: list[int]
