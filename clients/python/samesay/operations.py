"""Every operation of the client, written once as the requests that it makes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import Any, TypedDict, Unpack

from samesay import checks, limits, notes, wire
from samesay.errors import FailedPreconditionError, InvalidArgumentError
from samesay.splitting import split_messages, split_texts
from samesay.transport import Connection, Pause, Steps
from samesay.types import (
    CacheStats,
    CollectionInfo,
    DuplicateGroup,
    Entry,
    LabelledQuery,
    ModelInfo,
    PairScore,
    Ranked,
    Result,
    TuneReport,
    WordPair,
)
from samesay.v1 import index_pb2, match_pb2, similarity_pb2

# Parts of this size finish well inside a deadline, and their responses fit a message.
_QUERIES_PER_CALL = 250
_HITS_PER_CALL = 2_500
_PAIRS_PER_CALL = 1_000
_ENTRIES_PER_READ = 200
_SELECTED_PER_READ = 5_000  # since the server applies the filter again for each page
_POLL_SECONDS = 0.25


class SimilarityOptions(TypedDict, total=False):
    model: str  # a registered model, in place of the method's default
    strategy: str  # for ssf: "indexed", "naive" or "temporary"
    weights: str  # for ssf: "idf" or "frequency"
    explain: bool  # for ssf: also give the matched words
    skip_cache: bool


class CollectionOperations:
    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self.name = checks.check_name(name, "collection")

    def _info(self) -> Steps[CollectionInfo]:
        """The collection's settings, size and revision."""
        response = yield index_pb2.GetCollectionRequest(collection=self.name)
        return wire.read_collection(response.collection)

    def _count(self, where: Mapping[str, Any] | None = None, *, search: str = "") -> Steps[int]:
        """The number of entries, or of those that `entries` gives for a filter or a search."""
        if not (criteria := _criteria(where, search)):
            return (yield from self._info()).entry_count
        return (yield from self._page(criteria, 1)).total_size

    def _update(
        self,
        *,
        precision: float | None = None,
        terms: Iterable[str] | None = None,
        synonyms: Iterable[Iterable[str]] | None = None,
        stop_words: Iterable[str] | None = None,
        search_answers: bool | None = None,
        log_queries: bool | None = None,
        encoder: str | None = None,
        pair_model: str | None = None,
        tuned: bool | None = None,
        wait: bool = True,
        progress: Callable[[int], object] = lambda done: None,
    ) -> Steps[CollectionInfo]:
        """Replaces the settings that are given, and leaves the others.

        `tuned=False` goes back to the shipped weights, and `pair_model=""` to no pair model.
        A new model is put in use in the background. Without `wait`, `info().switch` shows how far.
        While waiting, `progress` is called with the number of entries that are ready.
        """
        changes = checks.check_settings(
            {
                "precision": precision,
                "terms": terms,
                "synonyms": synonyms,
                "stop_words": stop_words,
                "search_answers": search_answers,
                "log_queries": log_queries,
                "encoder": encoder,
                "pair_model": pair_model,
                "tuned": tuned,
            }
        )
        response = yield index_pb2.UpdateCollectionRequest(
            collection=wire.write_collection(name=self.name, **changes),
            update_mask={"paths": list(changes)},
        )
        info = wire.read_collection(response.collection)
        while info.switch and wait and (encoder, pair_model) != (None, None):
            if info.switch.error:
                raise FailedPreconditionError(f"the old models stay: {info.switch.error}")
            progress(info.switch.done)
            yield Pause(_POLL_SECONDS)
            info = yield from self._info()
        self._connection.wrote(self.name, info.revision)
        return info

    def _upsert(
        self,
        entries: Iterable[Entry | Mapping[str, Any]],
        *,
        if_match: Mapping[str, str] | None = None,
    ) -> Steps[int]:
        """Adds or replaces entries, and returns the new revision.

        All are checked before any is sent. Each 10,000 entries or 15 MiB is one atomic write.
        With `if_match`, nothing is written unless each of its ids has that etag, or for "", is new.
        """
        messages = [wire.write_entry(entry) for entry in checks.check_entries(entries)]
        parts = list(split_messages(messages))
        etags = _etags(if_match, len(parts))
        for part in parts:
            response = yield index_pb2.UpsertEntriesRequest(
                collection=self.name, entries=part, if_match=etags
            )
            self._connection.wrote(self.name, response.revision)
        return int(response.revision)

    def _get(self, ids: Iterable[str]) -> Steps[list[Entry]]:
        """The entries with these ids, in order. Ids that are not stored are left out."""
        entries = []
        for part in split_texts(checks.check_each(ids, "ids", checks.check_id), _ENTRIES_PER_READ):
            response = yield index_pb2.GetEntriesRequest(collection=self.name, ids=part)
            entries += [wire.read(Entry, entry) for entry in response.entries]
        return entries

    def _entries(
        self, limit: int | None = None, *, where: Mapping[str, Any] | None = None, search: str = ""
    ) -> Steps[list[Entry]]:
        """All entries, or the first `limit`, in order of id.

        `where` keeps those that pass a filter, and `search` those whose id, text, variants or
        answer contain a text, in any case.
        """
        entries, token, criteria = [], "", _criteria(where, search)
        size = _SELECTED_PER_READ if criteria else _ENTRIES_PER_READ
        size = limit if limit and 0 < limit < size else size
        while True:
            response = yield from self._page(criteria, size, token)
            entries += [wire.read(Entry, entry) for entry in response.entries]
            if not (token := response.next_page_token) or (limit and len(entries) >= limit):
                return entries[:limit]

    def _page(
        self, criteria: dict[str, Any], size: int, token: str = ""
    ) -> Steps[index_pb2.ListEntriesResponse]:
        response: index_pb2.ListEntriesResponse = yield index_pb2.ListEntriesRequest(
            collection=self.name, page_size=size, page_token=token, **criteria
        )
        if criteria and response.entries and not response.total_size:  # it ignored those fields
            raise FailedPreconditionError("the server is too old to filter or search; upgrade it")
        notes.log_note(self.name, response.note)
        return response

    def _delete(
        self,
        ids: Iterable[str] | None = None,
        *,
        where: Mapping[str, Any] | None = None,
        if_match: Mapping[str, str] | None = None,
    ) -> Steps[int]:
        """Removes entries, by id or else by filter, and returns how many there were.

        A delete by filter is one atomic write. An empty filter deletes nothing.
        """
        if (ids is None) == (where is None):
            raise InvalidArgumentError("give the ids to delete, or else a filter as where")
        where = None if where is None else checks.check_where(where)
        checked = [] if ids is None else checks.check_each(ids, "ids", checks.check_id)
        parts = list(split_texts(checked))
        etags, deleted = _etags(if_match, len(parts)), 0
        for part in parts:
            response = yield index_pb2.DeleteEntriesRequest(
                collection=self.name, ids=part, where=where, if_match=etags
            )
            notes.log_note(self.name, response.note)
            self._connection.wrote(self.name, response.revision)
            deleted += response.deleted_count
        return deleted

    def _merge(
        self,
        keep: str,
        others: Iterable[str],
        *,
        answer: str | None = None,
        if_match: Mapping[str, str] | None = None,
    ) -> Steps[Entry]:
        """Makes one entry of several, in one atomic write, and returns it.

        `keep` gains the others' wordings, and the metadata keys that it lacks. They are deleted.
        """
        keep, others = checks.check_merge(keep, others)
        if answer is not None:
            checks.check_string(answer, "answer", limits.ANSWER_CHARACTERS)
        response = yield index_pb2.MergeEntriesRequest(
            collection=self.name,
            keep_id=keep,
            merge_ids=others,
            answer=answer,
            if_match=_etags(if_match),
        )
        self._connection.wrote(self.name, response.revision)
        return wire.read(Entry, response.entry)

    def _match(
        self,
        text: str,
        top_k: int = limits.DEFAULT_TOP_K,
        method: str = "auto",
        where: Mapping[str, Any] | None = None,
        model: str = "",
        skip_cache: bool = False,
        skip_log: bool = False,
    ) -> Steps[Result]:
        """The entries that come closest to `text`, and whether the first says the same."""
        response = yield match_pb2.MatchRequest(
            text=checks.check_text(text, "text"),
            skip_log=bool(skip_log),
            **self._match_options(top_k, method, where, model, skip_cache),
        )
        return notes.read_result(response.result)

    def _match_many(
        self,
        texts: Iterable[str],
        top_k: int = limits.DEFAULT_TOP_K,
        method: str = "auto",
        where: Mapping[str, Any] | None = None,
        model: str = "",
        skip_cache: bool = False,
        skip_log: bool = False,
    ) -> Steps[list[Result]]:
        """What `match` gives for each text, in order."""
        options = self._match_options(top_k, method, where, model, skip_cache)
        most = min(_QUERIES_PER_CALL, _HITS_PER_CALL // top_k)
        results = []
        for part in split_texts(checks.check_each(texts, "texts", checks.check_text), most):
            response = yield match_pb2.BatchMatchRequest(
                texts=part, skip_log=bool(skip_log), **options
            )
            results += [notes.read_result(result) for result in response.results]
        return results

    def _tune(self, queries: Iterable[LabelledQuery | Mapping[str, Any]] = ()) -> Steps[TuneReport]:
        """Fits `auto` to the collection's variants, and to labelled queries if any are given."""
        checked = checks.check_each(queries, "queries", checks.check_query, limits.BATCH_ITEMS)
        response = yield index_pb2.TuneCollectionRequest(
            collection=self.name, queries=list(map(asdict, checked)), min_revision=self._revision
        )
        self._connection.wrote(self.name, response.revision)
        return wire.read_tune_report(response)

    def _get_tuning(self) -> Steps[str]:
        """What tuning has fitted, as text for `set_tuning`."""
        return str((yield index_pb2.GetTuningRequest(collection=self.name)).tuning)

    def _set_tuning(self, tuning: str) -> Steps[None]:
        """Restores a tuning, into a collection with the models that it was fitted for."""
        tuning = checks.check_string(tuning, "tuning", limits.MESSAGE_BYTES)
        response = yield index_pb2.SetTuningRequest(collection=self.name, tuning=tuning)
        self._connection.wrote(self.name, response.revision)

    def _duplicates(self, threshold: float | None = None) -> Steps[list[DuplicateGroup]]:
        """Groups of entries that say the same, the surest first."""
        response = yield index_pb2.FindDuplicatesRequest(
            collection=self.name,
            threshold=None
            if threshold is None
            else checks.check_share(threshold, "threshold", 0.5),
            min_revision=self._revision,
        )
        return [wire.read(DuplicateGroup, group) for group in response.groups]

    @property
    def _revision(self) -> int:
        return self._connection.revisions.get(self.name, 0)

    def _match_options(
        self, top_k: int, method: str, where: Mapping[str, Any] | None, model: str, skip_cache: bool
    ) -> dict[str, Any]:
        return {
            "collection": self.name,
            "top_k": checks.check_count(top_k, "top_k", 1, limits.TOP_K),
            "where": None if where is None else checks.check_where(where),
            "min_revision": self._revision,
            **_method_options(method, model, skip_cache),
        }


class ClientOperations[C: CollectionOperations]:
    _connection: Connection
    _collection_class: type[C]

    def collection(self, name: str) -> C:
        """A handle on a collection. It makes no call, so a wrong name fails on first use."""
        return self._collection_class(self._connection, name)

    def _create_collection(
        self, /, name: str, language: str = "multilingual", encoder: str = "", **settings: Any
    ) -> Steps[C]:
        """Makes an empty collection. `language="en"` picks a faster, English-only encoder.

        `settings` are those that `update` takes.
        """
        handle = self.collection(name)
        collection = wire.write_collection(
            name=name,
            language=checks.check_string(language, "language"),
            encoder=checks.check_string(encoder, "encoder"),
            **checks.check_settings(settings),
        )
        response = yield index_pb2.CreateCollectionRequest(collection=collection)
        self._connection.wrote(name, response.collection.revision)
        return handle

    def _list_collections(self) -> Steps[list[CollectionInfo]]:
        """Every collection, in order of name."""
        response = yield index_pb2.ListCollectionsRequest()
        return [wire.read_collection(collection) for collection in response.collections]

    def _delete_collection(self, name: str) -> Steps[None]:
        """Removes a collection and all its entries."""
        response = yield index_pb2.DeleteCollectionRequest(collection=self.collection(name).name)
        self._connection.wrote(name, response.revision)

    def _list_models(self) -> Steps[list[ModelInfo]]:
        """The models that a request or a collection may name."""
        response = yield similarity_pb2.ListModelsRequest()
        return [wire.read(ModelInfo, model) for model in response.models]

    def _get_model(self, name: str) -> Steps[ModelInfo]:
        """Describes a model, which the server loads if need be."""
        response = yield similarity_pb2.GetModelRequest(model=checks.check_string(name, "model"))
        return wire.read(ModelInfo, response.model)

    def _embed(
        self, /, texts: Iterable[str], model: str = "", skip_cache: bool = False
    ) -> Steps[list[list[float]]]:
        """Each text's vector, of length 1."""
        fields, vectors = _method_options("", model, skip_cache), []
        checked = checks.check_each(texts, "texts", checks.check_text)
        for part in split_texts(checked, _PAIRS_PER_CALL):
            response = yield similarity_pb2.EmbedRequest(texts=part, **fields)
            vectors += [embedding.values[:] for embedding in response.embeddings]
        return vectors

    def _similar_words(self, words: Iterable[str], model: str = "") -> Steps[list[list[WordPair]]]:
        """Up to ten of each word's nearest words, from the lists that SSF uses."""
        fields, found = _method_options("", model), []
        for part in split_texts(checks.check_each(words, "words", checks.check_id)):
            response = yield similarity_pb2.FindSimilarWordsRequest(words=part, **fields)
            found += [_word_pairs(item) for item in response.words]
        return found

    def _cache_stats(self) -> Steps[dict[str, CacheStats]]:
        """The server's cache hits and misses, by kind."""
        response = yield match_pb2.GetCacheStatsRequest()
        return {stats.kind: wire.read(CacheStats, stats) for stats in response.kinds}

    def _score_pairs(
        self,
        /,
        pairs: Iterable[tuple[str, str]],
        method: str = "embedding",
        **options: Unpack[SimilarityOptions],
    ) -> Steps[list[PairScore]]:
        """As `similarity`, and also says what was cut and which words were matched."""
        checked = checks.check_each(pairs, "pairs", checks.check_pair)
        messages = [similarity_pb2.Pair(a=a, b=b) for a, b in checked]
        fields, scores = _method_options(method, **options), []
        for part in split_messages(messages, _PAIRS_PER_CALL):
            response = yield similarity_pb2.ScorePairsRequest(pairs=part, **fields)
            scores += [PairScore(s.score, s.truncated, _word_pairs(s)) for s in response.scores]
        return scores

    def _similarity(
        self,
        /,
        pairs: Iterable[tuple[str, str]],
        method: str = "embedding",
        **options: Unpack[SimilarityOptions],
    ) -> Steps[list[float]]:
        """How alike each pair of texts is: a cosine for `embedding`, or else from 0 to 1."""
        return [item.score for item in (yield from self._score_pairs(pairs, method, **options))]

    def _rank(
        self,
        /,
        query: str,
        texts: Iterable[str],
        method: str = "embedding",
        top_k: int | None = None,
        **options: Unpack[SimilarityOptions],
    ) -> Steps[list[Ranked]]:
        """The texts, best first."""
        fields = _rank_options(checks.check_text(query, "query"), method, top_k, options)
        ranking, start = [], 0
        for part in split_texts(
            checks.check_each(texts, "texts", checks.check_text), _PAIRS_PER_CALL
        ):
            response = yield similarity_pb2.RankRequest(texts=part, **fields)
            ranking += [_ranked(item, part[item.index], start) for item in response.ranking]
            start += len(part)
        return sorted(ranking, key=lambda item: -item.score)[:top_k]

    def _rank_sentences(
        self,
        /,
        title: str,
        document: str,
        method: str = "embedding",
        top_k: int | None = None,
        **options: Unpack[SimilarityOptions],
    ) -> Steps[list[Ranked]]:
        """The document's sentences, the closest to the title first."""
        response = yield similarity_pb2.RankRequest(
            document=checks.check_text(document, "document", limits.DOCUMENT_CHARACTERS),
            **_rank_options(checks.check_text(title, "title"), method, top_k, options),
        )
        return [_ranked(item, document[item.start : item.end]) for item in response.ranking]


def _criteria(where: Mapping[str, Any] | None, search: str) -> dict[str, Any]:
    """Only those that are set."""
    fields = {
        "where": None if where is None else checks.check_where(where),
        "search": checks.check_string(search, "search"),
    }
    return {field: value for field, value in fields.items() if value}


def _etags(if_match: Mapping[str, str] | None, writes: int = 1) -> dict[str, str]:
    etags = {} if if_match is None else checks.check_etags(if_match)
    if etags and writes > 1:
        raise InvalidArgumentError(
            "if_match needs a call that fits one write, of up to 10,000 entries and 15 MiB"
        )
    return etags


def _method_options(
    method: str,
    model: str = "",
    skip_cache: bool = False,
    strategy: str = "",
    weights: str = "",
    explain: bool = False,
) -> dict[str, Any]:
    """Only those that are set, since not every request has them all."""
    names = {"method": method, "model": model, "strategy": strategy, "weights": weights}
    fields = {field: checks.check_string(name, field) for field, name in names.items()}
    flags = {"skip_cache": bool(skip_cache), "explain": bool(explain)}
    return {field: value for field, value in (fields | flags).items() if value}


def _rank_options(
    query: str, method: str, top_k: int | None, options: SimilarityOptions
) -> dict[str, Any]:
    if top_k is not None:
        checks.check_count(top_k, "top_k", 1, 2**31 - 1)
    return {"query": query, "top_k": top_k, **_method_options(method, **options)}


def _ranked(item: similarity_pb2.RankedText, text: str, offset: int = 0) -> Ranked:
    pairs = _word_pairs(item)
    return Ranked(
        offset + item.index, text, item.score, item.truncated, pairs, item.start, item.end
    )


def _word_pairs(item: Any) -> list[WordPair]:
    return [WordPair(pair.a, pair.b, pair.similarity) for pair in item.word_pairs]
