"""The Match methods. Each is a row of one table, which says what the pipeline does for it."""

from typing import Literal, NamedTuple


class Method(NamedTuple):
    name: str
    recall: Literal["all_signals", "entries_by_words", "phrasings_by_words", "vectors"]
    scorer: Literal["pair_model", "ssf"] | None = None  # it scores every candidate again
    repairs_queries: bool = False  # it mends slips, and finds the question in a story
    settles_close_calls: bool = False  # by contradictions, and with a pair model if one is chosen
    searches_answers: bool = False  # where no question is a match

    @property
    def has_vectors(self) -> bool:
        return self.recall in ("all_signals", "vectors")

    @property
    def takes_model(self) -> bool:
        return bool(self.scorer or self.settles_close_calls)


AUTO = Method(
    "auto",
    "all_signals",
    repairs_queries=True,
    settles_close_calls=True,
    searches_answers=True,
)
BM25 = Method("bm25", "entries_by_words")
EMBEDDING = Method("embedding", "vectors")
SOTM = Method("sotm", "phrasings_by_words", scorer="pair_model")
SSF = Method("ssf", "phrasings_by_words", scorer="ssf")

METHODS = {method.name: method for method in (AUTO, BM25, EMBEDDING, SOTM, SSF)}
"""The first is the default."""
