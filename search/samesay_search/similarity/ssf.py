"""Runs SSF on a request: finds vectors for its unseen words, then links and scores each pair."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from samesay_methods import ssf
from samesay_methods.fusion import Vectors
from samesay_methods.ssf import NEIGHBOUR, Bag, Links, Neighbours, WordPair
from samesay_search.cache import Cache
from samesay_search.similarity.word_table import WordTable
from samesay_search.similarity.word_vectors import WordVectors, centred

_LONGEST_WORD = 40

Group = tuple[Bag, Sequence[Bag]]
"""One first text, and the second texts that it is compared with."""


def ssf_scores(
    groups: Sequence[Group], vectors: WordVectors, strategy: str, cache: Cache
) -> list[list[tuple[float, list[WordPair]]]]:
    table = vectors.table
    words, unseen = _Words(table), _unseen_words(groups, table)
    if unseen and vectors.encoder:
        encoded = centred(unseen, vectors.encoder.embed(unseen, "query").values, table.centres)
        words.unseen.update(zip(unseen, ssf.on_grid(encoded), strict=True))
    if words.unseen and strategy == "indexed":
        firsts = list({word for a, _ in groups for word in a if word in words.unseen})

        def search(missing: Sequence[str]) -> list[bytes]:
            queries = np.array([words.unseen[word] for word in missing])
            return [found.tobytes() for found in table.search(queries)]

        lists = cache.fetch("neighbours", firsts, lambda word: vectors.fingerprint + word, search)
        words.lists.update(zip(firsts, lists, strict=True))
    return [words.score(*group, strategy) for group in groups]


def _unseen_words(groups: Sequence[Group], table: WordTable) -> list[str]:
    """Numbers and codes get no vector, so each matches only itself."""
    every = {word for a, seconds in groups for bag in (a, *seconds) for word in bag}
    return sorted(
        word
        for word in every
        if word not in table.rows and len(word) <= _LONGEST_WORD and not any(map(str.isdigit, word))
    )


@dataclass(frozen=True)
class _Words:
    """The table, with what one request adds to it."""

    table: WordTable
    unseen: dict[str, Vectors] = field(default_factory=dict)
    lists: dict[str, bytes] = field(default_factory=dict)

    def score(
        self, a: Bag, seconds: Sequence[Bag], strategy: str
    ) -> list[tuple[float, list[WordPair]]]:
        if strategy == "temporary":
            return [ssf.ssf(a, b, ssf.temporary_links(a, b, self._lookup)) for b in seconds]
        # Words that the second texts share are looked at once.
        b_words = set().union(*seconds)
        if strategy == "naive":
            links = ssf.naive_links(a, b_words, self._lookup)
        else:
            links = self._indexed_links(a, b_words)
        return [ssf.ssf(a, b, links) for b in seconds]

    def _indexed_links(self, a: Bag, b_words: set[str]) -> Links:
        """The lists name only words of the table, so the second texts' unseen words use vectors."""
        rows, seconds = self.table.rows, list(b_words)
        lists = {word: self._neighbours(word) for word in a}
        links = ssf.indexed_links(lists, seconds, [rows.get(word, -1) for word in seconds])
        if unseen := self.unseen.keys() & b_words:
            links |= ssf.naive_links(a, unseen, self._lookup)
        return links

    def _neighbours(self, word: str) -> Neighbours:
        if word in self.table.rows:
            return self.table.neighbours(word)
        return np.frombuffer(self.lists.get(word, b""), NEIGHBOUR)

    def _lookup(self, words: Collection[str]) -> tuple[list[str], Vectors]:
        rows = self.table.rows
        known = [word for word in words if word in rows]
        vectors = self.table.vectors.take([rows[word] for word in known], axis=0)
        if unseen := [word for word in words if word in self.unseen]:
            vectors = np.concatenate((vectors, [self.unseen[word] for word in unseen]))
        return known + unseen, vectors
