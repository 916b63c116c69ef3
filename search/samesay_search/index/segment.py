"""A segment is an immutable index of some entries, made of nothing but arrays.

A row is one phrasing. A slot is one version of an entry, and owns consecutive rows: its text, its
variants, and then its labels. A collection is a list of segments: a snapshot, and then one for each
later set of changes.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson

from samesay.types import Entry
from samesay_methods.fusion import Vectors
from samesay_methods.glossary import Phrasing, clean
from samesay_methods.memo import memoised_if_short
from samesay_methods.normalise import exact_form, has_han
from samesay_methods.repair import lookup_keys, repairable_words
from samesay_methods.segment import grams, stem, stems_and_pairs
from samesay_methods.word_lists import STOP_WORDS
from samesay_search.index.bm25 import Documents
from samesay_search.index.columns import Strings, offsets_of
from samesay_search.index.fields import Fields
from samesay_search.index.labels import NO_LABEL_ROWS, NO_NEGATIVES, Labeller, Negatives, latest
from samesay_search.index.postings import Run, hashed, joined_runs, kept_rows, run_of
from samesay_search.index.signs import NO_SIGNS, Signs
from samesay_search.index.top_k import Indices, Mask
from samesay_search.index.vectors import Levels, quantised, signs_if_needed
from samesay_search.records import PreparedEntry, StoredRow


class Deletions(NamedTuple):
    """Entries that are gone, with the terms that BM25 must stop counting."""

    keys: Indices
    words: Documents
    characters: Documents
    answers: Documents

    @classmethod
    def of(cls, keys: Indices, phrasings: Sequence[Phrasing], answers: Sequence[str]) -> Deletions:
        return cls(keys, *_documents(phrasings, answers))


class Segment(NamedTuple):
    keys: Indices  # each slot's key in the store
    starts: Indices  # each slot's first row, and then the number of rows
    entries: Strings  # by slot
    slots: Indices  # each row's slot
    phrasings: Strings
    is_chinese: Mask
    is_label: Mask
    levels: Levels
    scales: Vectors
    signs: Signs
    words: Documents
    characters: Documents
    answers: Documents  # each in its entry's first row
    exact: Run
    metadata: Fields  # by slot
    vocabulary: Strings  # the words that a typo may be read as
    lookup: Run  # from a shape or a sound to words of the vocabulary
    deletions: Deletions
    negatives: Negatives = NO_NEGATIVES


def _documents(
    phrasings: Sequence[Phrasing], answers: Sequence[str]
) -> tuple[Documents, Documents, Documents]:
    return (
        Documents.of([phrasing.words for phrasing in phrasings]),
        Documents.of([grams(phrasing.text) for phrasing in phrasings]),
        Documents.of([answer_terms(clean(answer)) if answer else () for answer in answers]),
    )


def answer_terms(cleaned: str) -> list[str]:
    return [term for term in stems_and_pairs(cleaned) if term not in STOP_WORDS]


NO_DELETIONS = Deletions.of(np.empty(0, np.int64), [], [])


@memoised_if_short(2_048, longest=1_000)
def read_entry(record: bytes) -> Entry:
    return Entry(*orjson.loads(record))


@memoised_if_short(4_096, longest=500)
def read_phrasing(record: bytes) -> Phrasing:
    text, words, *_ = orjson.loads(record)
    return Phrasing(text, tuple(words))


def read_label(record: bytes) -> str:
    """A label's phrasing is followed by its text as it was typed."""
    return str(orjson.loads(record)[2])


def indexed(
    parts: Iterable[Sequence[StoredRow]],
    with_answers: bool = True,
    labeller: Labeller | None = None,
) -> Segment:
    """Of rows from the store, oldest first. They come in parts, so few are decoded at a time."""
    known_words: set[str] = set()
    segments = [_indexed_part(rows, known_words, with_answers, labeller) for rows in parts if rows]
    return joined(segments or [EMPTY])


def _indexed_part(
    rows: Sequence[StoredRow], known_words: set[str], with_answers: bool, labeller: Labeller | None
) -> Segment:
    added = [PreparedEntry.of_row(row) for row in rows]
    entries = [item.entry for item in added]
    phrasings, labels, answers, exact, blocks = list[Phrasing](), [], [], [], []
    for item in added:
        extra = labeller.rows_of(item) if labeller else NO_LABEL_ROWS
        first, *variants = ([exact_form(own.text)] for own in item.phrasings)
        phrasings += item.phrasings + extra.phrasings
        labels += [*[()] * len(item.phrasings), *zip(extra.texts)]
        answers += [item.entry.answer * with_answers, *[""] * (len(variants) + len(extra.texts))]
        exact += [first + extra.terms, *variants, *[list[str]()] * len(extra.texts)]
        blocks.append(np.vstack((item.vectors, extra.vectors)) if extra.texts else item.vectors)
    sizes = np.array(list(map(len, blocks)), np.int64)
    slots = np.arange(len(added)).repeat(sizes)
    # A repair shows the word that it read, so a label's words are left out.
    written = (phrasing for item in added for phrasing in item.phrasings)
    vocabulary = sorted(set().union(*map(repairable_words, written)) - known_words)
    known_words.update(vocabulary)
    vectors: Any = np.concatenate(blocks or [np.empty((0, 1), np.float16)])
    return Segment(
        np.array([row[0] for row in rows], np.int64),
        offsets_of(sizes),
        Strings.of(
            [orjson.dumps((e.id, e.text, e.variants, e.answer, e.metadata)) for e in entries]
        ),
        slots,
        Strings.of([orjson.dumps((*a, *b)) for a, b in zip(phrasings, labels, strict=True)]),
        np.array([has_han(phrasing.text) for phrasing in phrasings], np.bool_),
        np.array(list(map(bool, labels)), np.bool_),
        *quantised(vectors),
        NO_SIGNS,
        *_documents(phrasings, answers),
        exact=run_of(exact),
        metadata=Fields.of(entry.metadata for entry in entries),
        vocabulary=Strings.of([word.encode() for word in vocabulary]),
        lookup=run_of([lookup_keys(word) for word in vocabulary]),
        deletions=NO_DELETIONS,
    )


EMPTY = _indexed_part([], set(), False, None)


def joined(segments: Sequence[Segment]) -> Segment:
    """All their rows, in order. Their deletions are not applied."""
    negatives = latest([segment.negatives for segment in segments])
    segments = [segment for segment in segments if len(segment.keys)] or [EMPTY]
    if len(segments) == 1:
        return segments[0]._replace(deletions=NO_DELETIONS, negatives=negatives)
    row_counts = [len(segment.slots) for segment in segments]
    first_slots = offsets_of([len(segment.keys) for segment in segments])[:-1].tolist()
    sizes = np.concatenate([np.diff(segment.starts) for segment in segments])

    return Segment(
        keys=np.concatenate([own.keys for own in segments]),
        starts=offsets_of(sizes),
        entries=Strings.joined([own.entries for own in segments]),
        slots=np.arange(len(sizes)).repeat(sizes),
        phrasings=Strings.joined([own.phrasings for own in segments]),
        is_chinese=np.concatenate([own.is_chinese for own in segments]),
        is_label=np.concatenate([own.is_label for own in segments]),
        levels=np.concatenate([own.levels for own in segments]),
        scales=np.concatenate([own.scales for own in segments]),
        signs=NO_SIGNS,
        words=Documents.joined([own.words for own in segments]),
        characters=Documents.joined([own.characters for own in segments]),
        answers=Documents.joined([own.answers for own in segments]),
        exact=joined_runs([own.exact for own in segments], row_counts),
        metadata=Fields.joined([own.metadata for own in segments], first_slots),
        vocabulary=Strings.joined([own.vocabulary for own in segments]),
        lookup=joined_runs(
            [own.lookup for own in segments], [own.vocabulary.size for own in segments]
        ),
        deletions=NO_DELETIONS,
        negatives=negatives,
    )


def joined_changes(segments: Sequence[Segment]) -> Segment:
    """One segment that has the effect of all these."""
    keys, *documents = zip(*(segment.deletions for segment in segments), strict=True)
    deletions = Deletions(np.concatenate(keys), *map(Documents.joined, documents))
    return joined(segments)._replace(deletions=deletions)


def snapshot_of(segments: Sequence[Segment]) -> Segment:
    """One segment with the live entries of these, and no trace of the others."""
    whole = joined(segments)
    deleted = np.concatenate([segment.deletions.keys for segment in segments])
    if len(deleted):
        whole = _kept_slots(whole, np.isin(whole.keys, deleted, invert=True))
    if len(segments) > 1:
        whole = _with_live_vocabulary(whole)
    return whole._replace(signs=signs_if_needed(whole.levels, whole.scales))


def _kept_slots(segment: Segment, is_kept: Mask) -> Segment:
    rows, sizes = is_kept[segment.slots], np.diff(segment.starts)[is_kept]
    words, characters, answers = (
        Documents(kept_rows(own.postings, rows), own.lengths[rows])
        for own in (segment.words, segment.characters, segment.answers)
    )
    return segment._replace(
        keys=segment.keys[is_kept],
        starts=offsets_of(sizes),
        entries=segment.entries.kept(is_kept),
        slots=np.arange(len(sizes)).repeat(sizes),
        phrasings=segment.phrasings.kept(rows),
        is_chinese=segment.is_chinese[rows],
        is_label=segment.is_label[rows],
        levels=segment.levels[rows],
        scales=segment.scales[rows],
        words=words,
        characters=characters,
        answers=answers,
        exact=kept_rows(segment.exact, rows),
        metadata=segment.metadata.kept(is_kept),
    )


def _with_live_vocabulary(segment: Segment) -> Segment:
    """With each word once, and only if some row still has its stem."""
    content, offsets = segment.vocabulary.content.tobytes(), segment.vocabulary.offsets.tolist()
    numbers = {content[a:b].decode(): n for n, (a, b) in enumerate(itertools.pairwise(offsets))}
    stems = hashed(stem(word) if word.isascii() else word for word in numbers)
    is_kept = np.zeros(segment.vocabulary.size, np.bool_)
    is_kept[list(numbers.values())] = np.isin(stems, segment.words.postings[0])
    return segment._replace(
        vocabulary=segment.vocabulary.kept(is_kept), lookup=kept_rows(segment.lookup, is_kept)
    )
