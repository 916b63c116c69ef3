"""What a worker can be asked to do. `handlers.py` does each, and the front never imports that.

A job is a task and some items, and has an output for each item. Jobs whose tasks are equal may
share a batch. A task that needs no items has one output.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from samesay.types import Entry, Feedback, LabelledQuery
from samesay_files.options import FileOptions
from samesay_models.bundle import Graph
from samesay_search.criteria import Criteria
from samesay_search.query_log import LogPart
from samesay_search.records import (
    CollectionSettings,
    Head,
    LabelChanges,
    Misread,
    StoredRow,
    Tuning,
)
from samesay_workers.revisions import RevisionName


class WordSource(NamedTuple):
    """Names a table of word vectors."""

    folder: Path
    fingerprint: str = ""
    encoder: Graph | None = None


MatchItem = tuple[RevisionName, int, dict[str, Any], str]
"""A collection's revision, `top_k`, `where` and the text."""


class Match(NamedTuple):
    """For each `MatchItem`: its decision, and its result as it goes on the wire."""

    method: str
    encoder: Graph
    pair_model: Graph | None
    words: WordSource | None
    is_tuned: bool  # or else the shipped weights are used, whatever the collection has
    skip_cache: bool


class ScorePairs(NamedTuple):
    """For each pair of texts: a `ScoredPair`, by an encoder or a pair model."""

    model: Graph
    second_role: Literal["query", "document"]
    skip_cache: bool


class ScorePairsBySsf(NamedTuple):
    words: WordSource
    strategy: str
    weights: str
    skip_cache: bool


VectorForm = Literal["protobuf", "float", "base64"]
"""An EmbedResponse with one item, or a JSON value: an array of numbers, or a string."""


class Embed(NamedTuple):
    """For each user's text, read as a query: an `Embedded`."""

    encoder: Graph
    skip_cache: bool
    form: VectorForm


class Embedded(NamedTuple):
    vector: bytes  # as it goes on the wire
    tokens: int
    truncated: bool


class FindSimilarWords(NamedTuple):
    """For each word: its nearest words, as they go on the wire."""

    words: WordSource


class SplitSentences(NamedTuple):
    document: str
    most: int


class Read(NamedTuple):
    """For each text of an entry: its `Phrasing`, under a collection's glossary."""

    terms: tuple[str, ...]
    synonyms: tuple[tuple[str, ...], ...]
    stop_words: tuple[str, ...]


class Encode(NamedTuple):
    """For each phrasing's text: its vector's bytes, as the store keeps them."""

    encoder: Graph


class RunModel(NamedTuple):
    """For each text or pair, as a tuple: the model's own output."""

    model: Graph


class RunGraph(NamedTuple):
    """For each batch of tokens: the graph's outputs."""

    graph: Graph


class Index(NamedTuple):
    """Gives a `StoredSegment` of some changes, and whether it is a whole snapshot."""

    head: Head
    previous: RevisionName | None
    removed: Sequence[int]
    rows: Sequence[StoredRow]  # a worker in the background fetches any more
    file: Path | None  # for a large snapshot
    labels: LabelChanges
    encoder: Graph | None  # for the labels


class Compact(NamedTuple):
    """Gives one snapshot in place of a revision's segments, or with no file, of its changes."""

    revision: RevisionName
    file: Path | None


class FindMisread(NamedTuple):
    """Gives the entries whose stored text or words would differ, as `Misread`."""

    revision: RevisionName
    settings: CollectionSettings
    earlier: Misread | None


class Select(NamedTuple):
    """Gives a `Selection` of the entries that meet the criteria."""

    revision: RevisionName
    criteria: Criteria


class FindDuplicates(NamedTuple):
    revision: RevisionName
    encoder: Graph
    threshold: float | None  # a raw cosine, or None for the default


class FindUnanswered(NamedTuple):
    revision: RevisionName
    encoder: Graph
    pair_model: Graph | None
    log: Sequence[LogPart]
    feedback: Sequence[Feedback]
    limit: int


class CountUsage(NamedTuple):
    log: Sequence[LogPart]


class Tune(NamedTuple):
    """Gives the tuning that the collection should use from now on, and a report."""

    revision: RevisionName
    queries: Sequence[LabelledQuery]
    encoder: Graph
    is_stock_encoder: bool
    pair_model: Graph | None


class CheckTuning(NamedTuple):
    """Gives whether a query could use this tuning."""

    revision: RevisionName
    tuning: Tuning


class WriteWordTable(NamedTuple):
    source: Graph | Path  # an encoder, or a word2vec file
    folder: Path
    threads: int
    word_count: int  # of each language, for an encoder


class ReadRequest(NamedTuple):
    """What a function of `api_requests` makes of a body."""

    read: Callable[[bytes], object]
    body: bytes


class ReadSheet(NamedTuple):
    """Gives a `SheetPlan`. It limits its process, so it runs only in the background."""

    name: str
    content: bytes
    options: FileOptions
    sync: bool
    most_bytes: int  # once it is unpacked
    most_entries: int
    revision: RevisionName | None = None  # None for a collection that is not made yet
    wants_writes: bool = False


class SheetPlan(NamedTuple):
    preview: dict[str, Any]  # the fields of a PreviewSheetResponse
    writes: list[bytes]  # each a pickled `SheetWrite`, so that the front reads one at a time


class SheetWrite(NamedTuple):
    entries: list[Entry]  # with none, it deletes those of `etags`
    etags: dict[str, str]


class WriteSheet(NamedTuple):
    """Gives a file's bytes. It too runs only in the background."""

    revision: RevisionName
    format: Literal["xlsx", "csv"]


class FromJson(NamedTuple):
    """Gives a message of this type as it goes on the wire."""

    message_type: str
    body: bytes


class ToJson(NamedTuple):
    message_type: str
    body: bytes


class CountGpus(NamedTuple):
    pass


def tokens_in(text: str) -> int:
    """About how many tokens a text has, which is the unit of a job's cost."""
    return 3 + (len(text) // 4 if text.isascii() else 3 * len(text) // 4)
