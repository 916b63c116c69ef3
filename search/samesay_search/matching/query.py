"""What the steps of a Match are given, and the state that they fill in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from samesay_methods.glossary import Phrasing
from samesay_search.cache import NO_CACHE, Cache
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View
from samesay_search.matching.ranking import Ranking
from samesay_search.matching.recall import NO_CANDIDATES, Candidates
from samesay_search.matching.verdict import ScoredRow
from samesay_search.model import Model
from samesay_search.records import Weights
from samesay_search.similarity.word_vectors import WordVectors


class Models(NamedTuple):
    """What all the queries of a batch have in common."""

    encoder: Model
    pair_model: Model | None = None
    words: WordVectors | None = None
    cache: Cache = NO_CACHE


class Search(NamedTuple):
    """Where one query looks, and how it is judged."""

    view: View
    allowed: Mask
    weights: Weights
    top_k: int = 1
    where: str = ""  # names the mask, for the cache


class Asked(NamedTuple):
    search: Search
    text: str


@dataclass(slots=True)
class Query:
    """One reading of a user's text, on its way through the pipeline."""

    search: Search
    phrasing: Phrasing
    notes: tuple[str, ...] = ()
    may_be_reordered: bool = False  # so any candidate may end up among the hits
    written: str = ""  # as it was typed, where that is what `phrasing` reads
    candidates: Candidates = NO_CANDIDATES
    truncated: bool = False
    ranking: Ranking | None = None
    hits: list[ScoredRow] = field(default_factory=list)
